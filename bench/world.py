"""Throwaway repositories with scripted agents, and timed commands in them."""

import contextlib
import json
import os
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FILES_PER_FOLDER = 100

AGENT = """\
case $LOOPDEX_ROLE in
  implementer) {work}; echo "$LOOPDEX_TASK" >"out/$LOOPDEX_TASK.txt" ;;
  planner) echo "Write the file." ;;
  *) echo "VERDICT: PASS" ;;
esac
"""


@dataclass(frozen=True)
class Task:
    """Asks for one new file, so that no two scopes overlap."""

    id: str
    depends: Sequence[str] = field(default_factory=tuple)
    verify_prefix: str = ""

    def yaml(self) -> str:
        return (
            f"  - id: {self.id}\n"
            f"    title: Write {self.id}\n"
            f"    files: [out/{self.id}.txt]\n"
            f"    verify: {self.verify_prefix}test -f out/{self.id}.txt\n"
            f"    depends: [{', '.join(self.depends)}]\n"
        )


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_megabytes: float
    stdout: str


def independent(count: int, verify_prefix: str = "") -> list[Task]:
    return [Task(f"t{number}", (), verify_prefix) for number in range(count)]


class World:
    """A repository, a home folder and a PATH of their own."""

    def __init__(self, folder: Path, files: int) -> None:
        self.folder = folder
        self.project = folder / "project"
        self.bin = folder / "bin"
        for path in (self.project / "out", self.bin, folder / "home"):
            path.mkdir(parents=True)
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": f"{self.bin}:{os.environ['PATH']}",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.project / "out" / "README").write_text("Tasks write here.\n")
        for number in range(files):
            path = self.project / f"src/{number // FILES_PER_FOLDER}/{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"line of file {number:07}\n" * 48)
        self.git("init", "--initial-branch=loop/bench")
        self.git("config", "user.name", "bench")
        self.git("config", "user.email", "bench@example.invalid")
        # A background repack would be charged to whichever runner came next.
        self.git("config", "gc.auto", "0")
        self.commit()
        self.git("repack", "-ad")
        self.start = self.git("rev-parse", "HEAD").strip()

    def git(self, *args: str) -> str:
        return self.run(["git", *args]).stdout

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-qm", "Prepare")

    def reset(self) -> None:
        """Back to the first commit, with an index that git has no reason to doubt."""
        self.git("reset", "-q", "--hard", self.start)
        self.git("clean", "-qffdx")
        self.run(["rm", "-rf", ".git/loopdex", ".git/worktrees"])
        time.sleep(1.1)
        self.git("status")

    def plan(self, tasks: Sequence[Task], work: str = ":", settings: str = "") -> None:
        """Commits a backlog, and settings that are the defaults but for the agent."""
        agent = self.bin / "agent.sh"
        agent.write_text(AGENT.format(work=work))
        backlog = "version: 1\ntasks:\n" + "".join(task.yaml() for task in tasks)
        (self.project / "backlog.yaml").write_text(backlog)
        (self.project / "loopdex.yaml").write_text(
            f"agent: scripted\nagents:\n  scripted: {{command: [sh, {agent}]}}\n{settings}"
        )
        self.commit()

    def run(self, command: Sequence[str]) -> Measured:
        log = self.folder / "log"
        with log.open("w") as out, (self.folder / "errors").open("w+") as errors:
            started = time.perf_counter()
            child = subprocess.Popen(
                command,
                cwd=self.project,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
            )
            peak = _wait_and_watch(child)
            seconds = time.perf_counter() - started
            if child.returncode != 0:
                errors.seek(0)
                said = log.read_text()[-2000:] + errors.read()[-2000:]
                raise SystemExit(f"{' '.join(command)} exited with {child.returncode}:\n{said}")
        return Measured(seconds, peak, log.read_text())

    def has_sandbox(self, binary: str, backend: str) -> bool:
        probe = [binary, "run", "--dry-run", "--goal=probe", "--verify=true", "--sandbox", backend]
        tried = subprocess.run(probe, cwd=self.project, env=self.env, capture_output=True)
        return tried.returncode == 0

    def require_commits(self, count: int) -> None:
        """A runner that did not do the work must not look fast."""
        written = len(self.git("ls-tree", "--name-only", "HEAD", "out/").splitlines()) - 1
        if written != count:
            raise SystemExit(f"expected {count} committed files, found {written}")

    def events(self) -> list[dict[str, Any]]:
        lines = (self.project / ".loop-agent/events.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def prompt_sizes(self) -> list[int]:
        calls = (event["call"] for event in self.events() if event["event"] == "agent_called")
        return [call["prompt_bytes"] for call in calls]


def _wait_and_watch(child: "subprocess.Popen[bytes]") -> float:
    """The child's own peak memory. What `wait4` reports would be git's, if that is larger."""
    status, peak = Path(f"/proc/{child.pid}/status"), 0.0
    # Joining a thread wakes at once, where `wait` with a timeout would poll.
    waiter = threading.Thread(target=child.wait)
    waiter.start()
    while waiter.is_alive():
        with contextlib.suppress(OSError):
            lines = status.read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) / 1024 for line in lines if "VmHWM" in line)])
        waiter.join(0.1)
    return peak
