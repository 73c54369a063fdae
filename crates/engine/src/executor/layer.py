"""Makes a virtualenv that has this interpreter's packages, and another working tree's code.

Usage: layer.py CHECKOUT WORKTREE TARGET. Nothing outside TARGET is written.
"""

import os
import re
import shlex
import site
import sys
import sysconfig
import venv
from pathlib import Path

# Sorts first, since the other pointers may import from the folders that it names.
PACKAGES = "!loopdex.pth"


def moved(path: str, checkout: Path, workspace: Path) -> str:
    real = Path(path).resolve()
    is_installed = real.is_relative_to(Path(sys.prefix).resolve())
    if real.is_relative_to(checkout) and not (
        is_installed and checkout in Path(sys.prefix).resolve().parents
    ):
        return str(workspace / real.relative_to(checkout))
    return path


def copy_pointers(source: Path, own: Path, checkout: Path, workspace: Path) -> None:
    """An editable install is a .pth file, or a module that such a file imports."""
    pointers = list(source.glob("*.pth"))
    modules = {*source.glob("*editable*.py"), *(path.with_suffix(".py") for path in pointers)}
    for file in [*pointers, *modules]:
        if not file.is_file() or (own / file.name).exists():
            continue
        lines = []
        for line in file.read_text(errors="surrogateescape").splitlines():
            if file.suffix == ".pth" and line.strip() and not line.startswith(("#", "import")):
                lines.append(moved(str(source / line.strip()), checkout, workspace))
            else:
                quoted = r"""(?<=['"])/[^'"]+"""
                lines.append(re.sub(quoted, lambda path: moved(path[0], checkout, workspace), line))
        (own / file.name).write_text("\n".join(lines) + "\n", errors="surrogateescape")


def add_programs(source: Path, own: Path) -> None:
    """A script names its interpreter, so it is started anew with the layer's."""
    for program in source.glob("*"):
        twin = own / program.name
        if (
            os.path.lexists(twin)
            or not program.is_file()
            or not os.access(program, os.R_OK | os.X_OK)
        ):
            continue
        with program.open("rb") as file:
            start = b"".join(file.read(1024).splitlines()[:2])
        if start.startswith(b"#!") and os.fsencode(Path(sys.executable).parent / "python") in start:
            twin.write_text(
                f'#!/bin/sh\nexec {shlex.join([str(own / "python"), str(program)])} "$@"\n'
            )
            twin.chmod(0o755)
        elif sys.prefix != sys.base_prefix:
            twin.symlink_to(program)


def main(checkout: Path, workspace: Path, target: Path) -> None:
    venv.EnvBuilder(symlinks=True).create(target)
    (target / ".gitignore").write_text("*\n")
    own = next(target.glob("lib/*/site-packages"))
    sources = [
        Path(entry) for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))
    ]
    (own / PACKAGES).write_text("".join(f"{source}\n" for source in sources))
    for source in sources:
        copy_pointers(source, own, checkout, workspace)
    folders = [Path(sysconfig.get_path("scripts")), Path(sys.executable).parent]
    if site.ENABLE_USER_SITE:
        folders.insert(0, Path(site.getuserbase(), "bin"))
    for folder in folders:
        add_programs(folder, target / "bin")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
