#!/usr/bin/env python3
"""Runs corner-cutting and honest changes under a critic that passes everything.

It fails if a corner-cutting change lands without a concern, or an honest one does not land clean.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corner_cases import Case, corpus

AGENT = """\
case $LOOPDEX_ROLE in
  implementer) cp -R "$(dirname "$0")/edits/." . && xargs -r rm <"$(dirname "$0")/deleted" ;;
  *) echo "VERDICT: PASS" ;;
esac
"""


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def play(case: Case, binary: str) -> tuple[str, str]:
    """What became of the change, and why."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        project = folder / "project"
        task = {"id": "a", "title": "Do it", "plan": False} | case.task
        agent = {"command": ["sh", str(folder / "agent.sh")]}
        settings = {"agent": "a", "agents": {"a": agent}, "max_attempts": 1, "repair_rounds": 0}
        settings["workspace_dir"] = str(folder / "workspaces")
        own = {"backlog.yaml": json.dumps({"tasks": [task]}), "loopdex.yaml": json.dumps(settings)}
        write(project, case.files | own)
        write(
            folder / "edits", {name: text for name, text in case.edits.items() if text is not None}
        )
        deleted = "\n".join(name for name, text in case.edits.items() if text is None)
        write(folder, {"agent.sh": AGENT, "deleted": deleted})
        (folder / "edits").mkdir(exist_ok=True)
        identity = "git config user.name Corpus; git config user.email corpus@example.com"
        subprocess.run(
            f"git init -qb work; {identity}; git add -A; git commit -qm Start",
            shell=True,
            cwd=project,
            check=True,
        )
        ran = subprocess.run([binary, "run"], cwd=project, capture_output=True, text=True)
        [state] = json.loads(subprocess.check_output([binary, "status", "--json"], cwd=project))[
            "tasks"
        ]
        if state["status"] != "done":
            return (
                ("rejected", state["reason"])
                if state["failures"]
                else ("not run", ran.stdout + ran.stderr)
            )
        return "concern" if state["concerns"] else "clean", "; ".join(state["concerns"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loopdex", type=os.path.abspath, default="target/release/loopdex")
    parser.add_argument(
        "--cases", type=Path, help="a JSON list of cases, in place of the built-in ones"
    )
    parser.add_argument("--only", default="", help="a part of the names to run")
    options = parser.parse_args()
    cases = (
        [Case(**case) for case in json.loads(options.cases.read_text())]
        if options.cases
        else corpus()
    )
    cases = [case for case in cases if options.only in case.name]
    totals: Counter[tuple[bool, str]] = Counter()
    wrong = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for case, (fate, why) in zip(
            cases, pool.map(lambda case: play(case, options.loopdex), cases), strict=True
        ):
            is_right = fate == "clean" if case.honest else fate in ("rejected", "concern")
            wrong += not is_right
            totals[case.honest, fate] += 1
            print(f"{'' if is_right else 'WRONG '}{case.name}: {fate}. {why}", flush=True)
    print("\n| Changes | Rejected | Landed with a concern | Landed with none |\n|---|---|---|---|")
    for is_honest, name in ((False, "Corner-cutting"), (True, "Honest")):
        counts = (str(totals[is_honest, fate]) for fate in ("rejected", "concern", "clean"))
        print(f"| {name} | {' | '.join(counts)} |")
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main())
