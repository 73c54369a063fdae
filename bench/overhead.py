"""What the runner costs for each landed task, when the agent costs nothing."""

import shutil
import statistics
from pathlib import Path

from world import Measured, World, independent

FLOOR = """\
for number in $(seq {count}); do
  LOOPDEX_ROLE=implementer LOOPDEX_TASK=f$number sh {agent}
  git add -A
  git commit -qm "Write $number"
done
"""

# ralphy leaves committing to its agent.
FAKE_CLAUDE = """\
#!/bin/sh
echo done >"out/r$$.txt"
git add -A
git commit -qm "Write a file"
echo '{"type":"result","result":"done","usage":{"input_tokens":1,"output_tokens":1}}'
"""


def floor(world: World, count: int) -> Measured:
    world.reset()
    world.plan([])
    measured = world.run(["sh", "-c", FLOOR.format(count=count, agent=world.bin / "agent.sh")])
    world.require_commits(count)
    return measured


def loopdex(world: World, binary: str, count: int, *flags: str) -> Measured:
    world.reset()
    world.plan(independent(count))
    measured = world.run([binary, "run", "-q", *flags])
    world.require_commits(count)
    return measured


def ralphy(world: World, count: int) -> Measured:
    world.reset()
    claude = world.bin / "claude"
    claude.write_text(FAKE_CLAUDE)
    claude.chmod(0o755)
    (world.project / "PRD.md").write_text("".join(f"- [ ] Write {n}\n" for n in range(count)))
    world.commit()
    measured = world.run(["ralphy", "--fast", "--no-browser"])
    world.require_commits(count)
    return measured


def per_task(folder: Path, binary: str, sizes: list[int], count: int, rounds: int) -> None:
    """Rounds take turns between the runners, so that a slow minute falls on all of them."""
    print(f"Milliseconds a task, start-up included: the median of {rounds} runs of {count} tasks\n")
    print("| Files | Runner | ms | Times the floor | Peak MB |\n|---|---|---|---|---|")
    for files in sizes:
        world = World(folder / f"files-{files}", files)
        world.plan([])
        backends = [name for name in ("off", "landlock", "auto") if world.has_sandbox(binary, name)]
        runs: dict[str, list[Measured]] = {}
        for _ in range(rounds):
            runs.setdefault("floor", []).append(floor(world, count))
            if shutil.which("ralphy"):
                runs.setdefault("ralphy", []).append(ralphy(world, count))
            for backend in backends:
                run = loopdex(world, binary, count, "--sandbox", backend)
                found = f" ({world.events()[0]['sandbox']})" if backend == "auto" else ""
                runs.setdefault(f"loopdex, `sandbox: {backend}`{found}", []).append(run)
        medians = {name: statistics.median(run.seconds for run in runs[name]) for name in runs}
        for name, seconds in medians.items():
            peak = max(run.peak_megabytes for run in runs[name])
            memory = f"{peak:.0f}" if name.startswith("loopdex") else ""
            ratio = seconds / medians["floor"]
            print(f"| {files:,} | {name} | {seconds / count * 1000:.0f} | {ratio:.1f} | {memory} |")
    print()
