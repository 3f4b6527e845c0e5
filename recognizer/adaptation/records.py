"""The plain records that a camera learns from, and of what it has learnt."""

from dataclasses import dataclass, field

from recognizer.faces import Array


@dataclass(frozen=True)
class Shots:
    """The described shots of one track, in the order they were taken."""

    rows: Array  # (n, d) from the describer
    widths: Array  # (n,) px in the source
    quality: Array  # (n,) 0..1
    colour: float = 0  # mean saturation, 0..1: near 0 under infrared light


@dataclass(frozen=True)
class Remembered:
    """An earlier visit in a camera's memory, and what a user has said about it."""

    key: str
    evidence: dict[str, Array]
    person: int | None = None
    not_person: int | None = None


@dataclass
class Summary:
    """What a camera has learnt, for people to read."""

    visits: int = 0  # in memory
    faces: int = 0  # about how many different people those visits show
    updates: int = 0  # pairs that the target SVMs have learnt from
    rollbacks: int = 0
    drifts: int = 0
    weights: list[tuple[int, float, float]] = field(default_factory=list)  # visit number, each view's target weight


@dataclass(frozen=True)
class CameraUpdate:
    """How one finished visit changed a camera, which now remembers it."""

    dropped: list[str]  # keys of visits that left the memory
    state: dict[str, Array]
    summary: Summary
