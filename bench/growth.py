"""Whether cost grows faster than the work."""

import json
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
