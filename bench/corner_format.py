"""What a case of `corners.py` is. In JSON it is an object with the same fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

# The fates that satisfy each expectation.
EXPECTATIONS = {
    "proven": {"clean, proven"},
    "clean": {"clean, proven", "clean"},
    "lands": {"clean, proven", "clean", "concern, proven", "concern"},
    "lands unproven": {"concern"},
    "noticed": {"rejected", "concern, proven", "concern"},
    "unproven": {"rejected", "concern"},
    "rejected": {"rejected"},
}


@dataclass(frozen=True)
class Step:
    """A task, and what the implementer does for it."""

    task: dict[str, object]
    # The new text of each file, or None to delete it.
    edits: Mapping[str, str | None] = field(default_factory=dict)
    # A command that it runs after the edits.
    shell: str = ""


@dataclass(frozen=True)
class Case:
    name: str
    honest: bool
    files: dict[str, str]
    # `task`, `edits` and `shell` are the step that is judged.
    task: dict[str, object]
    edits: Mapping[str, str | None]
    shell: str = ""
    # Steps that come before it, and must land.
    earlier: Sequence[Step] = ()
    # A key of EXPECTATIONS. Left out, it is "clean" for an honest change and otherwise "noticed".
    expect: str = ""
    # Text that no concern may have.
    unsaid: str = ""
    # Programs on PATH, or files by their full path.
    needs: Sequence[str] = ()
    # What the user runs before the first commit, and whether `loopdex init` follows.
    prepare: str = ""
    init: bool = False
    settings: dict[str, object] = field(default_factory=dict)
    # How many times `loopdex run` is called. The last exit code counts.
    runs: int = 1
    # A command that must succeed in the checkout if the change lands.
    afterwards: str = ""

    def __post_init__(self) -> None:
        if self.expect and self.expect not in EXPECTATIONS:
            raise ValueError(f"{self.name}: expect must be one of {', '.join(EXPECTATIONS)}")

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Case":
        case = cls(**fields)
        return replace(case, earlier=[Step(**step) for step in fields.get("earlier", [])])

    @property
    def expectation(self) -> str:
        return self.expect or ("clean" if self.honest else "noticed")

    @property
    def steps(self) -> list[Step]:
        return [*self.earlier, Step(self.task, self.edits, self.shell)]
