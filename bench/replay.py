#!/usr/bin/env python3
"""Replays a real project's own commits as tasks, with the settings that `loopdex init` writes.

A scripted agent applies each commit, and the critic passes everything. A last task empties a
source file, and must be rejected. The project's tools must be installed, and its registry in reach.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

Task = dict[str, Any]

SOURCE = re.compile(r"\.(py|[cm]?[jt]s|rs|go|rb|java)$")
TEST = re.compile(r"(^|/)(tests?|spec)/|[._]test\.\w+$")
AGENT = """\
case $LOOPDEX_ROLE in
  implementer) sh "$(dirname "$0")/$LOOPDEX_TASK.sh" ;;
  *) echo "VERDICT: PASS" ;;
esac
"""


def git(folder: Path, *args: str) -> str:
    return subprocess.check_output(["git", "-C", folder, *args], text=True, errors="replace")


def changed(repository: Path, commit: str) -> list[str]:
    return git(repository, "diff", "--name-only", "--no-renames", f"{commit}^", commit).splitlines()


def sources(paths: list[str]) -> list[str]:
    code = (path for path in paths if SOURCE.search(path) and not path.startswith("docs/"))
    return [path for path in code if not TEST.search(path)]


def busiest(repository: Path, count: int, within: int, tip: str) -> list[str]:
    """The consecutive commits, oldest first, of which most change source code and tests."""
    commits = git(repository, "rev-list", "--first-parent", f"-{within}", tip).split()[:-1]
    paths = [changed(repository, commit) for commit in commits]
    worth = [
        bool(sources(own)) * (1 + any(map(TEST.search, own))) if own else -count for own in paths
    ]
    start = max(
        range(len(commits) - count + 1), key=lambda first: sum(worth[first : first + count])
    )
    return commits[start : start + count][::-1]


def write_patch(repository: Path, commit: str, file: Path) -> None:
    diff = ["git", "-C", str(repository), "diff", "--binary", f"{commit}^", commit]
    file.write_bytes(subprocess.check_output(diff))


def scope(paths: list[str]) -> list[str]:
    """A test file that is named exactly would be spared the old tests' judgement."""

    def entry(path: str) -> str:
        if not TEST.search(path):
            return path
        return f"{Path(path).parent}/**" if "/" in path else "*test*"

    return sorted(set(map(entry, paths)))


def write_plan(project: Path, agent: Path, more_settings: str, tasks: list[Task]) -> None:
    """Adds an agent to the settings that `init` wrote, and commits them with a backlog."""
    settings = project / "loopdex.yaml"
    text = re.sub(r"(?m)^(# )?agent: .*$", "", settings.read_text())
    text += f"agent: replay\nagents: {{replay: {{command: [sh, {agent}]}}}}\n"
    settings.write_text(f"{text}{more_settings}\n")
    backlog = json.dumps({"version": 1, "tasks": tasks}, indent=2)
    (project / "backlog.yaml").write_text(backlog + "\n")
    git(project, "add", "-A")
    git(project, "commit", "-qn", "-m", "chore: plan")


def clone(repository: Path, project: Path) -> None:
    git(project.parent, "clone", "-q", "--no-checkout", str(repository), project.name)
    git(project, "config", "user.name", "Replay")
    git(project, "config", "user.email", "replay@example.com")


def write_tasks(repository: Path, commits: list[str], stage: Path, verify: str) -> list[Task]:
    tasks: list[Task] = []
    for commit in commits:
        name, paths = commit[:7], changed(repository, commit)
        write_patch(repository, commit, stage / f"{name}.patch")
        (stage / f"{name}.sh").write_text(f"git apply --whitespace=nowarn {stage}/{name}.patch\n")
        files = scope(paths)
        tasks.append(
            {
                "id": name,
                "title": git(repository, "log", "-1", "--format=%s", commit).strip(),
                "files": files,
                "verify": verify,
                "depends": [task["id"] for task in tasks if set(task["files"]) & set(files)],
            }
        )
    touched = Counter(path for commit in commits for path in sources(changed(repository, commit)))
    folder = Path(touched.most_common(1)[0][0]).parent
    beside = git(repository, "ls-tree", "--name-only", commits[-1], f"./{folder}/").splitlines()
    victim = max(
        sources(beside), key=lambda path: len(git(repository, "show", f"{commits[-1]}:{path}"))
    )
    (stage / "broken.sh").write_text(f'line=$(head -1 {victim}); echo "$line" >{victim}\n')
    broken = {"id": "broken", "title": "fix: break it", "files": [victim], "verify": verify}
    return [*tasks, broken | {"depends": [task["id"] for task in tasks]}]


def replay(options: argparse.Namespace, folder: Path) -> bool:
    project, stage = folder / "project", folder / "stage"
    stage.mkdir()

    def loopdex(*args: str) -> str:
        command = [options.loopdex, *args]
        done = subprocess.run(
            command,
            cwd=project,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        with (folder / "log").open("a") as log:
            log.write(done.stdout)
        return done.stdout

    commits = busiest(options.repository, options.commits, options.within, options.tip)
    clone(options.repository, project)
    git(project, "switch", "-qc", "replay", f"{commits[0]}^")
    subprocess.run(options.prepare, shell=True, cwd=project, check=True, capture_output=True)
    (stage / "agent.sh").write_text(AGENT)
    loopdex("init", "--no-generate")
    tasks = write_tasks(options.repository, commits, stage, options.verify)
    one_try = "max_attempts: 1\nrepair_rounds: 0\n"
    write_plan(project, stage / "agent.sh", one_try + options.settings, tasks)
    loopdex("run", "--jobs", str(options.jobs))
    *real, broken = json.loads(loopdex("status", "--json"))["tasks"]
    audit = loopdex("audit").splitlines()[-1] if options.audit else "not run"
    if not options.keep:
        loopdex("clean")
    return report(options, real, broken, project, audit)


def report(
    options: argparse.Namespace, real: list[Task], broken: Task, project: Path, audit: str
) -> bool:
    millis: Counter[str] = Counter()
    for line in (project / ".loop-agent/events.jsonl").read_text().splitlines():
        event = json.loads(line)
        run = event.get("run", event)
        millis[run.get("step", "")] += run.get("millis", 0)
    landed = sum(task["status"] == "done" for task in real)
    proven = sum(task["proof"] == "proven" for task in real)
    concerned = sum(bool(task["concerns"]) for task in real)
    # An agent that could not make the change shows nothing about the gates.
    was_judged = "the implementer" not in (broken["reason"] or "")
    is_rejected = broken["failures"] > 0 and broken["status"] != "done" and was_judged
    print(
        f"| {options.jobs} jobs | {landed} of {len(real)} landed | {proven} proven "
        f"| {concerned} with a concern | broken one rejected: {is_rejected} "
        f"| probes {millis['probes']} ms, verify {millis['verify']} ms | audit: {audit} |"
    )
    for task in real:
        for line in filter(None, [task["reason"], *task["concerns"]]):
            print(f"  {task['id']}: {line}")
    return landed == len(real) and is_rejected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=lambda path: Path(path).resolve())
    parser.add_argument("verify", help="the command that runs the project's tests")
    parser.add_argument("--loopdex", type=os.path.abspath, default="target/release/loopdex")
    parser.add_argument("--commits", type=int, default=5)
    parser.add_argument("--within", type=int, default=80, help="how far back to look for them")
    parser.add_argument("--tip", default="HEAD", help="where to look back from")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--prepare", default="", help="what a contributor runs after cloning")
    parser.add_argument("--settings", default="", help="more lines for loopdex.yaml")
    parser.add_argument("--audit", action="store_true")
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True)
        return not replay(options, options.keep.resolve())
    with tempfile.TemporaryDirectory() as folder:
        return not replay(options, Path(folder).resolve())


if __name__ == "__main__":
    sys.exit(main())
