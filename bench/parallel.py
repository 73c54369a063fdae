"""What parallel jobs gain, with an implementer that sleeps a fixed time."""

import math
from collections.abc import Sequence
from pathlib import Path

from world import Task, World, independent

JOBS = 8


def mixed_graph() -> list[Task]:
    """Loose tasks first in the file, so that a scheduler blind to chains does badly."""
    chains = [
        Task(f"c{chain}-{link}", [f"c{chain}-{link - 1}"] if link else [])
        for chain in range(2)
        for link in range(4)
    ]
    leaves = [Task(f"leaf{number}", ["root"]) for number in range(6)]
    joined = Task("join", [leaf.id for leaf in leaves])
    return [*independent(14), Task("root"), *leaves, joined, *chains]


def fewest_rounds(tasks: Sequence[Task]) -> int:
    depth: dict[str, int] = {}
    for task in tasks:
        depth[task.id] = 1 + max((depth[other] for other in task.depends), default=0)
    return max(*depth.values(), math.ceil(len(tasks) / JOBS))


def jobs(folder: Path, binary: str, sleep: float) -> None:
    world = World(folder / "parallel", 100)

    def night(tasks: Sequence[Task], count: int) -> float:
        world.reset()
        world.plan(tasks, work=f"sleep {sleep}")
        seconds = world.run([binary, "run", "-q", "--jobs", str(count)]).seconds
        world.require_commits(len(tasks))
        world.run([binary, "audit"])
        return seconds

    print(f"The implementer sleeps {sleep:g} s. Every commit passed `audit`.\n")
    print("| Backlog | Jobs | Seconds | |\n|---|---|---|---|")
    serial, together = night(independent(32), 1), night(independent(32), JOBS)
    print(f"| 32 independent tasks | 1 | {serial:.1f} | |")
    print(f"| The same | {JOBS} | {together:.1f} | {serial / together:.2f} times faster |")
    graph = mixed_graph()
    mixed, bound = night(graph, JOBS), fewest_rounds(graph) * sleep
    note = f"{mixed / bound:.2f} times the lower bound of {bound:g} s"
    print(f"| A graph of {len(graph)} tasks | {JOBS} | {mixed:.1f} | {note} |")
    for verify in (1, 2):
        slow = night(independent(32, f"sleep {verify} && "), JOBS)
        print(f"| 32 independent tasks, verify takes {verify} s | {JOBS} | {slow:.1f} | |")
    print()
