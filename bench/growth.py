"""Whether cost grows faster than the work."""

import json
import os
import statistics
from pathlib import Path

from overhead import loopdex
from world import World, independent

TASKS = 10_000
EVENTS = 100_000


def long_run(folder: Path, binary: str) -> None:
    world = World(folder / "long", 100)
    print("| Tasks in the run | ms a task | Peak MB |\n|---|---|---|")
    for count in (100, 1000):
        run = loopdex(world, binary, count)
        print(f"| {count:,} | {run.seconds / count * 1000:.0f} | {run.peak_megabytes:.0f} |")
    print()


def large_project(folder: Path, binary: str) -> None:
    """The journal is one real attempt's events, repeated for other tasks."""
    world = World(folder / "large", 100)
    loopdex(world, binary, 1)
    first, *attempt, last = world.events()
    events = [first]
    while len(events) < EVENTS:
        number = len(events) // len(attempt) + 1
        for event in attempt:
            task = {"task": f"t{number}"} if "task" in event else {}
            events.append({**event, **task, "attempt": number})
    world.reset()
    world.plan(independent(TASKS))
    journal = world.project / ".loop-agent/events.jsonl"
    journal.parent.mkdir()
    lines = (json.dumps(event, separators=(",", ":")) + "\n" for event in [*events, last])
    journal.write_text("".join(lines))

    print(f"| With {TASKS:,} tasks and {EVENTS:,} events | ms, median of 5 |\n|---|---|")
    for command in (["lint"], ["status"], ["status", "--json"]):
        seconds = statistics.median(world.run([binary, *command]).seconds for _ in range(5))
        print(f"| `{' '.join(command)}` | {seconds * 1000:.0f} |")
    print()


def wide_change(folder: Path, binary: str) -> None:
    """One task that changes every file of one folder."""
    print("| Files changed | Seconds | CPU seconds |\n|---|---|---|")
    for count in (5_000, 20_000):
        world = World(folder / f"wide-{count}", 0)
        for number in range(count):
            (world.project / f"out/{number}.txt").write_text(f"line {number}\n")
        world.plan(independent(1), work="sed -i s/line/changed/ out/*.txt")
        backlog = world.project / "backlog.yaml"
        backlog.write_text(backlog.read_text().replace("[out/t0.txt]", "[out]"))
        world.commit()
        before = os.times()
        seconds = world.run([binary, "run", "-q"]).seconds
        after = os.times()
        world.require_commits(count + 1)
        used = after.children_user + after.children_system
        used -= before.children_user + before.children_system
        print(f"| {count:,} | {seconds:.1f} | {used:.1f} |")
    print()


def workspace_ready(folder: Path, binary: str, sizes: list[int]) -> None:
    """A whole run of one task, which bounds the time to get its workspace ready."""
    print("| Files | First run, ms | Second run, ms |\n|---|---|---|")
    for files in sizes:
        world = World(folder / f"ready-{files}", files)
        world.plan(independent(2))
        first, second = (world.run([binary, "run", "-q", "-i", "1"]).seconds for _ in range(2))
        world.require_commits(2)
        print(f"| {files:,} | {first * 1000:.0f} | {second * 1000:.0f} |")
    print()
