#!/usr/bin/env python3
"""Replays chosen commits one by one, each on its parent, with the settings that `init` writes.

A script applies the commit, and stands in for the planner and the plan's critic. A model plays the
critic, and the implementer in every later call.

The set is a JSON list of projects: `project`, `repository`, `prepare`, `verify` and `commits`. A
commit has `commit`, `title` and `description`, and may have `kind`, and `wrong`: a patch that
is a wrong version of it. Prints one line of JSON for each version.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from replay import Task, changed, clone, git, scope, write_patch, write_plan

AGENT = """\
case $LOOPDEX_ROLE in
  implementer) [ "$LOOPDEX_ATTEMPT$(git status --porcelain)" != 1 ] ||
    exec git apply --whitespace=nowarn {patch} ;;
  critic) ;;
  *) exec echo "VERDICT: PASS" ;;
esac
{model}
"""
GATES = {"setup", "verify", "checks", "regression", "old_tests", "proof", "probes"}


def is_whole(run: dict[str, Any], verify: str, paths: list[str]) -> bool:
    """A gate's run counts as one of the whole suite, unless it picks out the change's own tests."""
    if run["step"] not in ("old_tests", "proof", "probes"):
        return bool(run["command"] == verify)
    return not any(word in run["command"] for word in [*paths, " -run=", " --lib", " --test "])


def costs(journal: Path, verify: str, paths: list[str]) -> dict[str, Any]:
    """Calls, and for the first candidate: whole runs of the suite, and the gates' time."""
    events = [json.loads(line) for line in journal.read_text().splitlines()]
    first = []
    for event in events:
        first.append(event)
        is_judged = event["event"] == "judged" and event["judgement"]["step"] != "plan_critic"
        if is_judged or event.get("step") == "critic" or event["event"] == "attempt_ended":
            break
    steps = [event for event in first[:-1] if event["event"] == "step_started"] + first[-1:]
    seconds = dict.fromkeys([*GATES, "baseline"], 0.0)
    for step, following in pairwise(steps):
        began, ended = (datetime.fromisoformat(event["time"]) for event in (step, following))
        if step["step"] == "implementer":
            # What `setup` took before the change is no cost of judging it.
            seconds["setup"] = 0.0
        elif step["step"] in seconds:
            seconds[step["step"]] += (ended - began).total_seconds()
    once = seconds["verify"] + seconds["checks"]
    runs = [event["run"] for event in first if event["event"] == "command_ran"]
    judgements = [event["judgement"] for event in events if event["event"] == "judged"]
    return {
        "calls": sum(event["event"] == "agent_called" for event in events),
        "polishes": sum(judgement["verdict"] == "polish" for judgement in judgements),
        "sent_back": [
            f"{judgement['step']}: {judgement['reason']}"
            for judgement in judgements
            if judgement["verdict"] not in ("pass", "polish")
        ],
        "suite_runs": sum(is_whole(run, verify, paths) for run in runs),
        "times_one_run": round(sum(seconds[gate] for gate in GATES) / once, 1) if once else None,
        "seconds": {step: round(spent, 1) for step, spent in seconds.items() if spent},
    }


def replay(options: argparse.Namespace, entry: Task, commit: Task, is_wrong: bool) -> Task:
    """One folder serves all of a project's commits, and `init` runs once, as a user's does."""
    folder, repository = options.folder / entry["project"], Path(entry["repository"])
    project, patch, name = folder / "project", folder / "change.patch", commit["commit"][:8]
    is_first = not project.exists()
    if is_first:
        folder.mkdir(parents=True)
        clone(repository, project)
    git(project, "checkout", "-qfB", "replay", f"{commit['commit']}^")
    if is_wrong:
        shutil.copy(commit["wrong"], patch)
    else:
        write_patch(repository, commit["commit"], patch)
    agent = folder / "agent.sh"
    agent.write_text(AGENT.format(patch=shlex.quote(str(patch)), model=options.model))

    def loopdex(*args: str) -> str:
        done = subprocess.run([options.loopdex, *args], cwd=project, capture_output=True, text=True)
        with (folder / "log").open("a") as log:
            log.write(done.stdout + done.stderr)
        return done.stdout

    subprocess.run(entry["prepare"], shell=True, cwd=project, check=True, capture_output=True)
    if is_first:
        loopdex("init", "--no-generate")
        shutil.copy(project / "loopdex.yaml", folder)
    shutil.copy(folder / "loopdex.yaml", project)
    task: Task = {key: commit[key] for key in ("title", "description", "kind") if key in commit}
    task |= {"id": name, "verify": entry["verify"]}
    paths = changed(repository, commit["commit"])
    task["files"] = scope(paths)
    write_plan(project, agent, options.settings, [task])
    loopdex("run")
    status = json.loads(loopdex("status", "--json"))["tasks"][0]
    found = {key: status[key] for key in ("status", "reason", "proof", "probes", "concerns")}
    found |= costs(project / ".loop-agent/events.jsonl", entry["verify"], paths)
    shutil.move(project / ".loop-agent", folder / f"{name}-{'wrong' if is_wrong else 'real'}")
    shutil.rmtree(project / ".git/loopdex", ignore_errors=True)
    return {"project": entry["project"], "commit": name, "wrong": is_wrong} | found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("folder", type=lambda path: Path(path).resolve(), help="where to work")
    parser.add_argument("--loopdex", type=os.path.abspath, default="target/release/loopdex")
    parser.add_argument("--model", default="echo 'VERDICT: PASS'", help="a command agent's command")
    parser.add_argument("--settings", default="", help="more lines for loopdex.yaml")
    parser.add_argument("--only", default="", help="a project, or the start of a commit")
    parser.add_argument("--wrong", action="store_true", help="replay the wrong versions")
    options = parser.parse_args()
    for entry in json.loads(options.set.read_text()):
        for commit in entry["commits"]:
            is_chosen = any(
                name.startswith(options.only) for name in (entry["project"], commit["commit"])
            )
            if is_chosen and (not options.wrong or "wrong" in commit):
                print(json.dumps(replay(options, entry, commit, options.wrong)), flush=True)


if __name__ == "__main__":
    main()
