"""What the hub knows of one visit while it goes on."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from recognizer.adaptation.records import Shots
from recognizer.decision.verdict import Verdict
from recognizer.detection.quality import clarity, colourfulness, detail_width
from recognizer.enhancement.degradation import detail_distribution
from recognizer.faces import Array
from recognizer.priors.calibration import FAR_WIDTH
from stream.core.events import Event
from stream.pipeline.transport.messages import Described, Phase
from stream.sources.frames import Feed
from stream.tracking.findings import Shot

FAR_SAMPLE = 4  # shots that show how a far face looks, or that are degraded to look like one
TOGETHER_SECONDS = 0.3  # a shorter overlap may be one face passing from one track to the next
MOST_SHOTS = 40  # past which the poorest go
CLEAR = 0.65  # the `clarity` of a face that is whole, lit, and turned by less than about 25 degrees
GLIMPSE = 3  # shots
NOT_HUMAN = -1.5  # mean humanness of a near face, below which it is an animal, a hand or a pattern


class DescribedShot(NamedTuple):
    shot: Shot
    row: Array
    humanness: float
    length: float
    width: float  # px of real detail

    @classmethod
    def of(cls, shot: Shot, described: Described) -> DescribedShot:
        return cls(shot, described.row, described.humanness, described.length, detail_width(shot.crop, shot.box[2]))

    @property
    def is_clear(self) -> bool:
        """Whether an enrolled person would be recognised in it."""
        return self.width >= FAR_WIDTH and self.humanness > 0 and clarity(self.shot.quality, self.shot.box[2]) >= CLEAR


@dataclass(eq=False)
class OpenVisit:
    key: str
    feed: Feed  # in which it began
    start: float
    end: float
    tracks: list[int]  # its first piece, and its latest ones
    unended: set[int]
    places: set[int]  # the first track of each chain of pieces that it is part of
    shots: list[DescribedShot] = field(default_factory=list)
    named: Verdict | None = None
    alert: Event | None = None  # its `unknown` event
    phase: Phase = "open"
    scene: bytes | None = None
    small: tuple[tuple[Array, int], ...] = ()
    far_row: Array | None = None
    may_want: bool = True  # a far example, which is made at most once
    odd: DescribedShot | None = None  # its latest clear shot, if that showed another face

    @property
    def finished(self) -> bool:
        return self.phase == "ended"

    @property
    def is_clear(self) -> bool:
        return any(each.is_clear for each in self.shots)

    @property
    def is_visitor(self) -> bool:
        """Not so an animal, a hand or a pattern, nor a glimpse of a face that was already being followed."""
        is_glimpse = len(self.shots) <= GLIMPSE and not self.is_clear
        if is_glimpse and self.shots[0].shot.after is not None:
            return False
        humanness, width = np.average(
            [(each.humanness, each.width) for each in self.shots], 0, [each.shot.quality**2 for each in self.shots]
        )
        if width < FAR_WIDTH:  # the embedding doubts many small faces
            return bool(not is_glimpse or humanness > NOT_HUMAN)
        return bool(humanness > (0 if is_glimpse else NOT_HUMAN))

    def was_with(self, other: OpenVisit) -> bool:
        return other is not self and min(self.end, other.end) - max(self.start, other.start) >= TOGETHER_SECONDS

    def add(self, shots: list[DescribedShot]) -> None:
        self.shots += shots
        if len(self.shots) > MOST_SHOTS:
            poorest = sorted(self.shots, key=lambda each: each.shot.quality)[: len(self.shots) - MOST_SHOTS]
            self.shots = [each for each in self.shots if not any(each is other for other in poorest)]

    def evidence(self) -> Shots:
        shots, widths = [each.shot for each in self.shots], np.array([each.width for each in self.shots], np.float32)
        shows_far_face = self.finished and widths.max() < FAR_WIDTH
        return Shots(
            np.array([each.row for each in self.shots]),
            widths,
            np.array([shot.quality for shot in shots], np.float32),
            colourfulness(shots[-1].crop),
            detail_distribution([shot.crop for shot in shots[-FAR_SAMPLE:]]) if shows_far_face else None,
            self.far_row,
            self.is_clear,
            np.array([each.length for each in self.shots], np.float32),
        )

    def large_crops(self) -> list[Array]:
        best = max(each.shot.quality for each in self.shots)
        return [each.shot.crop for each in self.shots if each.shot.quality >= best / 2][-FAR_SAMPLE:]
