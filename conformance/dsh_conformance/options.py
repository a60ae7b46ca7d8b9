"""Everything that decides what a run does."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from dsh_adapters.base import Settings
from dsh_conformance.errors import CannotRun

DEFAULT_SEED = 1
STANDARD_SEQUENCES = 300
DEEP_SECONDS = 60.0
DEFAULT_JOBS = 32
MOST_JOBS = 256
PROFILES = ("quick", "standard", "deep")
_MOST_SECONDS = 1_000_000


def seconds_from(option: str, given: str | float) -> float:
    try:
        seconds = float(given)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= _MOST_SECONDS:
        raise CannotRun(
            f"{option} is {given!r}; it has to be a number of seconds above 0, and at most {_MOST_SECONDS}"
        )
    return seconds


@dataclass(frozen=True)
class Options:
    profile: str = "standard"
    seed: int = DEFAULT_SEED
    sequences: int | None = None
    """How many sequences to generate, if not the profile's own number."""
    seconds: float = DEEP_SECONDS
    """How long a deep run generates sequences."""
    strict: bool = False
    require: tuple[str, ...] = ()
    case_paths: tuple[Path, ...] = ()
    settings: Settings = field(default_factory=Settings)
    jobs: int = DEFAULT_JOBS
    """How many cases may run at once."""

    def __post_init__(self) -> None:
        if self.profile not in PROFILES:
            raise CannotRun(f"the profile is {self.profile!r}; it can be {', '.join(PROFILES)}")
        if not 1 <= self.jobs <= MOST_JOBS:
            raise CannotRun(f"the number of jobs is {self.jobs}; it can be from 1 to {MOST_JOBS}")

    @property
    def sequence_count(self) -> int | None:
        """How many sequences the run has, or None if it generates them until its time is up."""
        if self.profile == "quick":
            return 0
        return STANDARD_SEQUENCES if self.sequences is None and self.profile == "standard" else self.sequences
