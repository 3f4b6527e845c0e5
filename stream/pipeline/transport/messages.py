"""Every message between the hub and its workers."""

from typing import Literal

import msgspec
import numpy as np

from recognizer.adaptation.records import CameraUpdate, FarConditions, Remembered, Shots, Summary
from recognizer.decision.verdict import Verdict
from stream.core.health import Health
from stream.core.settings import Polygon
from stream.sources.frames import Feed
from stream.tracking.findings import Message, Picture, Shot, TrackMessage

Role = Literal["detector", "enhancer", "recognizer"]
Phase = Literal["open", "cut", "paused", "ended"]
PROTOCOL = 3


# Joining and staying alive


class Hello(Message):
    role: Role
    protocol: int
    pid: int | None  # given only by a worker that the hub started; another host's could equal one of those


class Welcome(Message):
    profile: Literal["neural", "classic"]
    fingerprint: str
    false_name_rate: float
    adapt: bool
    embeddings: str  # the setting, as JSON


class Ready(Message):
    """The worker has loaded its models and can take work."""

    row_size: int = 0  # of an enhancer's descriptions


class Beat(Message):
    cameras: dict[str, Health] = msgspec.field(default_factory=dict)


class Dismiss(Message):
    """Drop all work. The run is over, or the hub does not know this worker."""


class Fault(Message):
    """The worker cannot start, for a reason that the user can put right."""

    cause: str


# What a detector finds, in order. Between the hub and a detector, a camera is named by its feed's label.


class FeedEnd(Message):
    health: Health


Finding = TrackMessage | Picture | FeedEnd


class Found(Message):
    camera: str
    seq: int
    finding: Finding


class Preview(Message):
    """A picture for someone who is watching. It may be lost."""

    camera: str
    picture: Picture


# To a detector


class SetAreas(Message):
    camera: str
    zones: list[Polygon]
    masks: list[Polygon]


class Watch(Message):
    feed: Feed
    areas: SetAreas
    pictures: bool  # every frame, for an annotated video
    first_seq: int  # the hub has all before this one
    first_track: int
    credit: int
    frames_played: int  # by an earlier detector: a file that plays as a camera goes on from there
    keep_frames: bool = False


class Credit(Message):
    camera: str
    until: int  # the first seq that may not be sent yet


class Show(Message):
    cameras: list[str]  # those whose previews are wanted


class Finish(Message):
    """End all open tracks and feeds."""


# To and from an enhancer


class Describe(Message):
    job: int
    crop: np.ndarray
    width: float
    mirrored: bool = False

    @classmethod
    def of(cls, job: int, shot: Shot) -> Describe:
        return cls(job, shot.crop, shot.box[2], shot.mirrored)


class DescribeAfar(Message):
    """Describe a near visit as its camera would show it from afar."""

    job: int
    large: list[np.ndarray]
    small: tuple[tuple[np.ndarray, int], ...]
    conditions: FarConditions


class Described(Message):
    job: int
    row: np.ndarray
    humanness: float = 1
    length: float = 0  # of the first network's own vector


# To and from a recognizer


class Enrolled(Message):
    people: np.ndarray  # (photos,) ids
    templates: np.ndarray  # (photos, levels, d)
    denials: list[Remembered]


class LoadCamera(Message):
    camera: str
    memory: list[Remembered]
    summary: Summary


class Release(Message):
    """Let go of this camera. Detectors are sent it too."""

    camera: str


class Decide(Message):
    job: int
    camera: str
    key: str  # the sighting's id
    shots: Shots
    phase: Phase
    announced: int | None  # whom this track has already been named as
    rivals: dict[int, float]  # people named on other faces at the same time, and how strongly
    companions: list[str]  # finished visits that were in view at the same time, so are other people
    may_want: bool = False  # a far example
    may_teach: bool = True


class Decided(Message):
    job: int
    verdict: Verdict
    evidence: dict[str, np.ndarray] = msgspec.field(default_factory=dict)
    update: CameraUpdate | None = None
    wants: FarConditions | None = None  # a far example of this visit, after which it is to be asked again


ToHub = Hello | Ready | Beat | Fault | Found | Preview | Described | Decided
ToWorker = (
    Welcome
    | Beat
    | Dismiss
    | Watch
    | SetAreas
    | Credit
    | Show
    | Finish
    | Describe
    | DescribeAfar
    | Enrolled
    | LoadCamera
    | Release
    | Decide
)
