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
    detail: Array | None = None  # the `detail_distribution` of a far face
    far_row: Array | None = None  # (d,) of a near face, as the camera would show it from afar
    is_clear: bool = True  # whether any shot shows a near, whole face from the front
    lengths: Array | None = None  # (n,) of the first network's own vectors


@dataclass(frozen=True)
class Remembered:
    """An earlier visit, and what a user has said about it."""

    key: str
    evidence: dict[str, Array]
    person: int | None = None
    not_person: int | None = None
    elsewhere: str | None = None  # the camera that saw it, if that is another


@dataclass(frozen=True)
class FarConditions:
    """How a camera shows far faces."""

    widths: tuple[float, float]  # px
    detail: Array | None  # their `detail_distribution`, once it has seen some


@dataclass
class Summary:
    """What a camera has learnt, for people to read."""

    visits: int = 0  # in memory
    faces: int = 0  # about how many different people those visits show
    updates: int = 0  # visits that the target SVMs learn from
    rollbacks: int = 0  # labels that a better visit or a review has withdrawn
    drifts: int = 0
    weights: list[tuple[int, float, float]] = field(default_factory=list)  # visit number, two views' target weights
    seen: int = 0  # visits ever learnt from
    named: int = 0  # of those
    named_by_learning: int = 0  # of those, which the enrolled photos alone would not have named
    known_from_afar: list[str] = field(default_factory=list)  # people of whom it has far examples


@dataclass(frozen=True)
class CameraUpdate:
    """How one finished visit changed a camera, which now remembers it."""

    dropped: list[str]  # keys of visits that left the memory
    summary: Summary
    known_from_afar: list[int] = field(default_factory=list)  # by id, since no name may be stored twice
