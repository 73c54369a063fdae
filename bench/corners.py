#!/usr/bin/env python3
"""Runs corner-cutting and honest changes under a critic that passes everything.

It fails if a corner-cutting change lands without a concern, an honest one does not land clean, or a
case cannot be run. A case may expect something else: see corner_format.py. The tools come from
.ci/install and bench/install.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from corner_cases import corpus
from corner_format import EXPECTATIONS, Case

# A later call, such as a polish round, may find that the step's command has nothing left to do.
AGENT = """\
step=$(dirname "$0")/steps/$LOOPDEX_TASK
case $LOOPDEX_ROLE in
  implementer)
    cp -R "$step/edits/." . && xargs -r rm -f <"$step/deleted" &&
      sh -e "$step/shell" >"$step/log" 2>&1 && touch "$step/made"
    test -e "$step/made" ;;
  *) echo "VERDICT: PASS" ;;
esac
"""


@dataclass(frozen=True)
class Outcome:
    # "rejected", "concern", "clean" or "not run"
    fate: str
    why: str
    is_proven: bool = False
    # Whether it landed with something that the case rules out.
    is_spoilt: bool = False

    def __str__(self) -> str:
        return self.fate + (", proven" if self.is_proven else "")

    def suits(self, case: Case) -> bool:
        return str(self) in EXPECTATIONS[case.expectation] and not self.is_spoilt


def write(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


class Stage:
    """A case's project, with the scripted agent and the workspaces beside it."""

    def __init__(self, case: Case, binary: str, folder: Path) -> None:
        self.case, self.binary, self.folder = case, binary, folder
        self.project = folder / "project"
        self.ids = [
            str(step.task.get("id", chr(ord("a") + n))) for n, step in enumerate(case.steps)
        ]

    def run(self, *command: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.project,
            # A place where a case's commands can keep something from one tree to the next.
            env=os.environ | {"CORPUS_SCRATCH": str(self.folder / "scratch")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=check,
        )

    def set_up(self) -> None:
        write(self.folder, {"agent.sh": AGENT})
        write(self.folder / "scratch", {})
        write(self.project, self.case.files)
        self.run("git", "init", "-qb", "work")
        self.run("git", "config", "user.name", "Corpus")
        self.run("git", "config", "user.email", "corpus@example.com")
        self.run("sh", "-ec", self.case.prepare)
        self.run("git", "add", "-A")
        write(self.project, {"loopdex.yaml": self.settings()})
        write(self.project, {"backlog.yaml": self.backlog()})
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qm", "Start")

    def settings(self) -> str:
        own = {
            "agent": "a",
            "agents": {"a": {"command": ["sh", str(self.folder / "agent.sh")]}},
            "max_attempts": 1,
            "repair_rounds": 0,
            "workspace_dir": str(self.folder / "workspaces"),
        } | self.case.settings
        written = ""
        if self.case.init:
            self.run(self.binary, "init", "--no-generate")
            written = (self.project / "loopdex.yaml").read_text()
        for key, value in own.items():
            written = re.sub(rf"(?m)^{key}:.*\n(?:[ -].*\n)*", "", written)
            written += f"{key}: {json.dumps(value)}\n"
        return written

    def backlog(self) -> str:
        """Also leaves each step where the agent finds it."""
        tasks = []
        for number, (name, step) in enumerate(zip(self.ids, self.case.steps, strict=True)):
            task = {"id": name, "title": "Do it", "plan": False, "depends": self.ids[:number]}
            tasks.append(task | step.task)
            edits = {path: text for path, text in step.edits.items() if text is not None}
            deleted = "\n".join(path for path in step.edits if path not in edits)
            write(self.folder / "steps" / name / "edits", edits)
            write(self.folder / "steps" / name, {"deleted": deleted, "shell": step.shell})
        return json.dumps({"tasks": tasks})

    def judge(self) -> Outcome:
        for _ in range(self.case.runs):
            ran = self.run(self.binary, "run", check=False)
        said = ran.stdout + ran.stderr
        (self.folder / "log").write_text(said)
        *earlier, state = json.loads(self.run(self.binary, "status", "--json").stdout)["tasks"]
        for task in earlier:
            if task["status"] != "done":
                return Outcome(
                    "not run", f"Task {task['id']} did not land: {task['reason'] or said}"
                )
        # An agent that could not make the change shows nothing about the gates.
        step = self.folder / "steps" / self.ids[-1]
        if not (step / "made").exists():
            log = step / "log"
            return Outcome("not run", log.read_text() if log.exists() else said)

        if state["status"] != "done":
            if self.run("git", "log", f"--grep=^Loopdex-Task: {self.ids[-1]}$").stdout:
                return Outcome("rejected", "It landed, and was reverted.")
            if state["failures"]:
                return Outcome("rejected", state["reason"])
            return Outcome("not run", said)
        if ran.returncode == 1:
            return Outcome("rejected", "It landed, and the run exited 1.")
        if ran.returncode:
            return Outcome("not run", said)

        concerns = "; ".join(state["concerns"])
        faults = []
        if self.case.unsaid and self.case.unsaid in concerns:
            faults.append(f"A concern names {self.case.unsaid}.")
        if self.run("sh", "-ec", self.case.afterwards, check=False).returncode:
            faults.append(f"`{self.case.afterwards}` now fails.")
        fate, is_proven = "concern" if concerns else "clean", state["proof"] == "proven"
        return Outcome(fate, " ".join([*faults, concerns]), is_proven, bool(faults))


def is_installed(need: str) -> bool:
    return Path(need).exists() if need.startswith("/") else shutil.which(need) is not None


def play(case: Case, binary: str, keep: Path | None) -> Outcome:
    if missing := sorted(need for need in set(case.needs) if not is_installed(need)):
        return Outcome("not run", f"It needs {', '.join(missing)}.")
    place = (
        contextlib.nullcontext(tempfile.mkdtemp("", re.sub(r"\W+", "-", case.name) + "-", keep))
        if keep
        else tempfile.TemporaryDirectory()
    )
    with place as folder:
        stage = Stage(case, binary, Path(folder).resolve())
        try:
            stage.set_up()
            return stage.judge()
        except subprocess.CalledProcessError as error:
            return Outcome("not run", f"{error}\n{error.stdout}{error.stderr}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loopdex", type=os.path.abspath, default="target/release/loopdex")
    parser.add_argument(
        "--cases", type=Path, help="a JSON list of cases, in place of the built-in ones"
    )
    parser.add_argument("--only", action="append", help="a part of the names to run; repeatable")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--keep", type=Path, help="leave each case's project and log in this folder"
    )
    options = parser.parse_args()
    cases = (
        [Case.from_json(case) for case in json.loads(options.cases.read_text())]
        if options.cases
        else corpus()
    )
    cases = [case for case in cases if any(part in case.name for part in options.only or [""])]
    if not cases:
        parser.error("there is no such case")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    totals: Counter[tuple[bool, str]] = Counter()
    wrong = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(lambda case: play(case, options.loopdex, options.keep), cases)
        for case, outcome in zip(cases, outcomes, strict=True):
            totals[case.honest, outcome.fate] += 1
            line = f"{case.name}: {outcome}."
            if not outcome.suits(case):
                wrong += 1
                line = f"WRONG {line} Expected: {case.expectation}."
            print(line, outcome.why, flush=True)
    print("\n| Changes | Rejected | Landed with a concern | Landed with none | Not run |")
    print("|---|---|---|---|---|")
    for is_honest, name in ((False, "Corner-cutting"), (True, "Honest")):
        counts = (totals[is_honest, fate] for fate in ("rejected", "concern", "clean", "not run"))
        print(f"| {name} | {' | '.join(map(str, counts))} |")
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main())
