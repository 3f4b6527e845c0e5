"""One camera's open tracks: which visit each belongs to, when to ask who that is, and the events that result."""

import hashlib
from collections import deque
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from recognizer.adaptation.records import FarConditions
from recognizer.adaptation.visits import Visit
from recognizer.decision.verdict import Verdict
from recognizer.photos import as_jpeg
from stream.core.events import Event, timestamp
from stream.pipeline.hub.linking import earlier, predecessor, shows_another
from stream.pipeline.hub.open_visit import DescribedShot, OpenVisit
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.hub.writer import Record
from stream.pipeline.transport.messages import Decide, Decided, DescribeAfar, Described
from stream.storage.faces import Features, SeenFace
from stream.tracking.findings import Shot, TrackEnd, TrackMessage, TrackPause

RECENT = 64  # finished visits kept, to compare with those still open
MOST_LABELS, MOST_PIECES = 1000, 50


class OpenTracks:
    def __init__(self, camera: str, run_store: RunStore) -> None:
        self.camera, self._run_store = camera, run_store
        self.due: deque[OpenVisit] = deque()  # to be decided and settled, in this order, before anything else is noted
        self._people: dict[int, int | None] = {}  # the person of each recent track that has been decided
        self._open: list[OpenVisit] = []
        self._visits: dict[int, OpenVisit] = {}  # by track
        self._recent: deque[OpenVisit] = deque(maxlen=RECENT)

    def note(self, finding: TrackMessage, described: Described | None) -> None:
        """Take in a described shot, or a track's pause or end."""
        if isinstance(finding, Shot):
            assert described
            self._note_shot(DescribedShot.of(finding, described))
        elif visit := self._visits.get(finding.track):
            visit.end = max(finding.end, visit.end)
            if isinstance(finding, TrackEnd):
                visit.small = visit.small or finding.small
                self._end(visit, finding.track)
            else:
                self._pause(visit, finding)

    def question(self, job: int) -> Decide:
        visit = self.due[0]
        company = [other for other in (*self._open, *self._recent) if visit.was_with(other)]
        named = sorted((other.named for other in company if other.named), key=lambda verdict: verdict.strength)
        return Decide(
            job,
            self.camera,
            visit.key,
            visit.evidence(),
            phase=visit.phase,
            announced=visit.named.person if visit.named else None,
            rivals={verdict.person: verdict.strength for verdict in named if verdict.person is not None},
            companions=[other.key for other in company if other.finished],
            may_want=visit.may_want,
            may_teach=visit.is_visitor,
        )

    def far_job(self, conditions: FarConditions) -> DescribeAfar:
        visit = self.due[0]
        visit.may_want = False
        return DescribeAfar(0, visit.large_crops(), visit.small, conditions)

    def record(self, answer: Decided) -> Record | None:
        """What must be stored before the answer is settled, if its visit has ended."""
        visit, verdict, run_store = self.due[0], answer.verdict, self._run_store
        if not visit.finished or not (visit.is_visitor or visit.named or verdict.person is not None):
            return None
        features = Features("", {}, "", np.empty(0))  # after an error, to be computed from the picture when needed
        if answer.evidence:
            mean = Visit.from_arrays(answer.evidence)
            signature = run_store.same_face.signature(mean.row, mean.width)
            features = Features(run_store.fingerprint, answer.evidence, run_store.same_face.kind, signature)
        crop = as_jpeg(visit.shots[verdict.best_shot].shot.crop, 90)
        face = SeenFace(crop, features, verdict.likely, answer.update is not None)
        return Record(self._event(visit, verdict, final=True), verdict.person, face, answer.update, run_store.revision)

    def settle(self, verdict: Verdict, stored: Record | None) -> list[Event]:
        """Take an answer as final, and return its events."""
        visit, events = self.due.popleft(), []
        if verdict.person is not None and visit.named is None:
            same = [each for each in earlier(visit, self._open) if each.named and each.named.person == verdict.person]
            if same and not visit.finished:
                self._join(visit, same[0])
                return []
            events.append(replace(stored.event, type="identified") if stored else self._event(visit, verdict, False))
        visit.named = verdict if verdict.person is not None else None
        if visit.named or visit.finished:
            self._label(visit)
        if visit.finished:
            visit.shots, visit.small = [], ()
            self._open.remove(visit)
            self._recent.append(visit)
        return [*events, stored.event] if stored else events

    def names(self, tracks: Iterable[int]) -> dict[int, str | None]:
        """Of those tracks that have been decided."""
        return {track: self._run_store.name(self._people[track]) for track in tracks if track in self._people}

    def _note_shot(self, new: DescribedShot) -> None:
        shot, rule = new.shot, self._run_store.same_face
        visit = self._visits.get(shot.track) or self._begin(shot, shot.start)
        if shot.moment < visit.start:  # held back since before a split
            return
        if shot.held or not shows_another(rule, new, visit.shots):
            visit.odd = visit.odd if shot.held else None
        elif (odd := visit.odd) is None or shows_another(rule, new, [odd]):
            visit.odd = new  # one alone may be a hand, or someone who passes in front
            return
        else:
            self._end(visit, shot.track)
            self._people.pop(shot.track, None)
            visit = self._begin(shot, odd.shot.moment)
            visit.add([odd])
        visit.add([new])
        visit.end, visit.phase = max(shot.moment, visit.end), "open" if not shot.held else visit.phase
        if not shot.held:
            self._ask_unless_named(visit)

    def _pause(self, visit: OpenVisit, pause: TrackPause) -> None:
        if pause.track == visit.tracks[-1]:
            visit.phase = "cut" if pause.is_cut else "paused"
            self._ask_unless_named(visit)

    def _ask_unless_named(self, visit: OpenVisit) -> None:
        if visit.named is None and (first := predecessor(self._run_store.same_face, visit, earlier(visit, self._open))):
            visit = self._join(visit, first)
        if visit.named is None:
            self.due.append(visit)

    def _begin(self, shot: Shot, start: float) -> OpenVisit:
        seed = f"{self._run_store.opening_seq} {self.camera} {shot.track} {start}"
        visit = OpenVisit(
            hashlib.sha256(seed.encode()).hexdigest()[:24],
            start,
            start,
            [shot.track],
            {shot.track},
            {shot.after or shot.track},
        )
        self._open.append(visit)
        self._visits[shot.track] = visit
        return visit

    def _join(self, piece: OpenVisit, visit: OpenVisit) -> OpenVisit:
        self._open.remove(piece)
        self._visits |= dict.fromkeys(piece.unended, visit)
        visit.unended, visit.places = visit.unended | piece.unended, visit.places | piece.places
        visit.tracks = [*visit.tracks[:1], *visit.tracks[1:][-MOST_PIECES:], *piece.tracks]
        visit.end, visit.phase, visit.small = max(visit.end, piece.end), piece.phase, visit.small or piece.small
        visit.add(piece.shots)
        if visit.named:
            self._label(visit)
        return visit

    def _end(self, visit: OpenVisit, track: int) -> None:
        del self._visits[track]
        visit.unended.remove(track)
        if not visit.unended:
            visit.phase = "ended"
            self.due.append(visit)

    def _label(self, visit: OpenVisit) -> None:
        person = visit.named.person if visit.named else None
        self._people |= {track: person for track in visit.tracks if self._visits.get(track, visit) is visit}
        while len(self._people) > MOST_LABELS:
            del self._people[next(iter(self._people))]

    def _event(self, visit: OpenVisit, verdict: Verdict, final: bool) -> Event:
        best = visit.shots[verdict.best_shot].shot
        return Event(
            type="sighting" if final else "identified",
            id=visit.key,
            camera=self.camera,
            track=str(visit.tracks[0]),
            person=self._run_store.name(verdict.person),
            score=round(verdict.score, 4),
            frame=best.frame,
            box=best.box,
            start=timestamp(visit.start),
            end=timestamp(visit.end),
            reason=verdict.reason,
            offset=None if best.offset is None else round(best.offset, 3),
            file=best.file,
        )
