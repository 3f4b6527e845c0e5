"""One camera's open tracks: when to ask who they are, and the events that the answers make."""

import hashlib
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from recognizer.adaptation.records import FarConditions, Shots
from recognizer.adaptation.visits import Visit
from recognizer.decision.verdict import Verdict
from recognizer.detection.quality import colourfulness, detail_width
from recognizer.enhancement.degradation import detail_distribution
from recognizer.faces import Array
from recognizer.photos import as_jpeg
from recognizer.priors.calibration import FAR_WIDTH
from stream.core.events import Event, timestamp
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.hub.writer import Record
from stream.pipeline.transport.messages import Decide, Decided, DescribeAfar, Phase
from stream.storage.faces import Features, SeenFace
from stream.tracking.findings import Shot, TrackEnd, TrackMessage

RECENT = 64  # finished tracks kept, to compare with those still open
FAR_SAMPLE = 4  # shots that show how a far face looks, or that are degraded to look like one
TOGETHER_SECONDS = 0.3  # a shorter overlap may be one face passing from one track to the next


@dataclass
class OpenTrack:
    key: str
    start: float
    end: float
    shots: list[Shot] = field(default_factory=list)
    rows: list[Array] = field(default_factory=list)
    widths: list[float] = field(default_factory=list)  # px of real detail
    named: Verdict | None = None
    phase: Phase = "open"
    small: tuple[tuple[Array, int], ...] = ()
    far_row: Array | None = None
    may_want: bool = True  # a far example, which is made at most once

    @property
    def finished(self) -> bool:
        return self.phase == "ended"

    def was_with(self, other: "OpenTrack") -> bool:
        return other is not self and min(self.end, other.end) - max(self.start, other.start) >= TOGETHER_SECONDS


class OpenTracks:
    def __init__(self, camera: str, run_store: RunStore) -> None:
        self.camera, self._run_store = camera, run_store
        self.open: dict[int, OpenTrack] = {}
        self._recent: deque[OpenTrack] = deque(maxlen=RECENT)

    def note(self, finding: TrackMessage, row: Array | None) -> bool:
        """Take in a described shot, or a track's pause or end. Return whether it is time to ask about its track."""
        if not isinstance(finding, Shot):
            if (entry := self.open.get(finding.track)) is None:
                return False
            entry.end, entry.phase = max(finding.end, entry.end), "ended" if isinstance(finding, TrackEnd) else "paused"
            entry.small = finding.small if isinstance(finding, TrackEnd) else ()
            return entry.finished or entry.named is None
        if finding.track not in self.open:
            seed = f"{self._run_store.opening_seq} {self.camera} {finding.track} {finding.start}"
            self.open[finding.track] = OpenTrack(hashlib.sha256(seed.encode()).hexdigest()[:24], finding.start, 0)
        entry = self.open[finding.track]
        assert row is not None
        entry.shots.append(finding)
        entry.rows.append(row)
        entry.widths.append(detail_width(finding.crop, finding.box[2]))
        entry.end, entry.phase = max(finding.moment, entry.end), "open"
        return entry.named is None and not finding.held

    def question(self, job: int, track: int) -> Decide:
        entry = self.open[track]
        company = [other for other in (*self.open.values(), *self._recent) if entry.was_with(other)]
        named = sorted((other.named for other in company if other.named), key=lambda verdict: verdict.strength)
        is_far = max(entry.widths) < FAR_WIDTH
        shots = Shots(
            np.array(entry.rows),
            np.array(entry.widths, np.float32),
            np.array([shot.quality for shot in entry.shots], np.float32),
            colourfulness(entry.shots[-1].crop),
            detail_distribution([shot.crop for shot in entry.shots[-FAR_SAMPLE:]])
            if is_far and entry.finished
            else None,
            entry.far_row,
        )
        return Decide(
            job,
            self.camera,
            entry.key,
            shots,
            phase=entry.phase,
            announced=entry.named.person if entry.named else None,
            rivals={verdict.person: verdict.strength for verdict in named if verdict.person is not None},
            companions=[other.key for other in company if other.finished],
            may_want=entry.may_want,
        )

    def far_job(self, track: int, conditions: FarConditions) -> DescribeAfar:
        entry = self.open[track]
        entry.may_want, best = False, max(shot.quality for shot in entry.shots)
        return DescribeAfar(
            0, [shot.crop for shot in entry.shots if shot.quality >= best / 2][-FAR_SAMPLE:], entry.small, conditions
        )

    def record(self, track: int, answer: Decided) -> Record | None:
        """What must be stored before the answer is settled, if its track has ended."""
        entry, verdict, run_store = self.open[track], answer.verdict, self._run_store
        if not entry.finished:
            return None
        features = Features("", {}, "", np.empty(0))  # after an error, to be computed from the picture when needed
        if answer.evidence:
            visit = Visit.from_arrays(answer.evidence)
            signature = run_store.same_face.signature(visit.row, visit.width)
            features = Features(run_store.fingerprint, answer.evidence, run_store.same_face.kind, signature)
        crop = as_jpeg(entry.shots[verdict.best_shot].crop, 90)
        face = SeenFace(crop, features, verdict.likely, answer.update is not None)
        return Record(self._event(track, verdict, final=True), verdict.person, face, answer.update, run_store.revision)

    def settle(self, track: int, verdict: Verdict, stored: Record | None) -> list[Event]:
        """Take an answer as final, and return its events."""
        entry, events = self.open[track], []
        if verdict.person is not None and entry.named is None:
            events.append(replace(stored.event, type="identified") if stored else self._event(track, verdict, False))
        if stored:
            events.append(stored.event)
            entry.shots, entry.rows, entry.small = [], [], ()
            self._recent.append(self.open.pop(track))
        entry.named = verdict if verdict.person is not None else None
        return events

    def names(self) -> dict[int, str]:
        """The names given so far, by open track."""
        given = {track: self._run_store.name(entry.named.person) for track, entry in self.open.items() if entry.named}
        return {track: name for track, name in given.items() if name}

    def _event(self, track: int, verdict: Verdict, final: bool) -> Event:
        entry = self.open[track]
        best = entry.shots[verdict.best_shot]
        return Event(
            type="sighting" if final else "identified",
            id=entry.key,
            camera=self.camera,
            track=str(track),
            person=self._run_store.name(verdict.person),
            score=round(verdict.score, 4),
            frame=best.frame,
            box=best.box,
            start=timestamp(entry.start),
            end=timestamp(entry.end),
            reason=verdict.reason,
            offset=None if best.offset is None else round(best.offset, 3),
            file=best.file,
        )
