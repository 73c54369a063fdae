#!/usr/bin/env python3
"""Benchmarks a release build of loopdex, and prints Markdown tables."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import calls
import growth
import overhead
import parallel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help="overhead (default), calls, long, large, wide, ready, parallel"
    )
    parser.add_argument("--loopdex", type=Path, default=Path("target/release/loopdex"))
    parser.add_argument("--files", type=int, nargs="+", default=[100, 20_000])
    parser.add_argument("--tasks", type=int, default=40, help="tasks in a run of `overhead`")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sleep", type=float, default=10, help="seconds, in `parallel`")
    args = parser.parse_args()
    if not args.loopdex.is_file():
        parser.error(f"there is no {args.loopdex}; build it with `cargo build --release`")
    binary = str(args.loopdex.resolve())

    parts: dict[str, Callable[[Path], None]] = {
        "overhead": lambda at: overhead.per_task(at, binary, args.files, args.tasks, args.rounds),
        "calls": lambda at: calls.per_task(at, binary),
        "long": lambda at: growth.long_run(at, binary),
        "large": lambda at: growth.large_project(at, binary),
        "wide": lambda at: growth.wide_change(at, binary),
        "ready": lambda at: growth.workspace_ready(at, binary, args.files),
        "parallel": lambda at: parallel.jobs(at, binary, args.sleep),
    }
    if unknown := set(args.parts) - parts.keys():
        parser.error(f"no part is called {', '.join(unknown)}; choose from {', '.join(parts)}")
    for name in args.parts or ["overhead"]:
        with tempfile.TemporaryDirectory(prefix="loopdex-bench-") as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
