"""One camera's open tracks: which visit each belongs to, when to ask who that is, and the events that result."""

import hashlib
import math
from collections import deque
from collections.abc import Iterable
from typing import Literal

import numpy as np
from msgspec.structs import replace

from recognizer.adaptation.records import FarConditions
from recognizer.adaptation.visits import Visit
from recognizer.decision.verdict import Verdict
from recognizer.faces import Array
from recognizer.photos import as_jpeg
from stream.core.events import Event, timestamp
from stream.pipeline.hub.grouping import Grouping
from stream.pipeline.hub.linking import LONGEST_GAP, earlier, predecessor, shows_another, signature_of
from stream.pipeline.hub.open_visit import DescribedShot, OpenVisit
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.hub.writer import Record
from stream.pipeline.transport.messages import Decide, Decided, DescribeAfar, Described
from stream.sources.frames import Feed
from stream.storage.faces import Features, SeenFace
from stream.tracking.findings import Shot, TrackEnd, TrackMessage, TrackPause

RECENT = 64  # finished visits kept, to compare with those still open
MOST_LABELS, MOST_PIECES = 1000, 50


class OpenTracks:
    def __init__(self, camera: str, run_store: RunStore) -> None:
        self.camera, self._run_store = camera, run_store
        self._feed = Feed(camera=camera, kind="live", location="")
        self._at_seam: list[TrackEnd] = []  # held back, as the next recording may go on with their visits
        self._at_boundary = False
        self._played: list[str] = []  # recordings, of which a visit may still be open
        self.due: deque[OpenVisit] = deque()  # to be decided and settled, in this order, before anything else is noted
        self._people: dict[int, int | None] = {}  # the person of each recent track that has been decided
        self._open: list[OpenVisit] = []
        self._visits: dict[int, OpenVisit] = {}  # by track
        self._recent: deque[OpenVisit] = deque(maxlen=RECENT)

    def begin(self, feed: Feed) -> None:
        self._feed = feed

    def note(self, finding: TrackMessage, described: Described | None) -> None:
        """Take in a described shot, or a track's pause or end."""
        if isinstance(finding, Shot):
            assert described
            if self._at_seam and finding.start > self._at_seam[-1].end + 2 * LONGEST_GAP:
                self._leave_seam()
            self._note_shot(DescribedShot.of(finding, described))
        elif visit := self._visits.get(finding.track):
            visit.end = max(finding.end, visit.end)
            if isinstance(finding, TrackPause):
                self._pause(visit, finding)
                return
            visit.small, visit.scene = visit.small or finding.small, visit.scene or finding.scene
            if finding.at_seam:
                self._at_seam.append(finding)
            else:
                self._end(visit, finding.track)

    def end_feed(self, is_whole: bool, is_last: bool) -> None:
        self._leave_seam(below=math.inf if is_last or not self._feed.continues else self._feed.first_track)
        if not is_whole and self._open:  # its visits were cut short, so those that they began in must be played again
            self._played = []
        if is_whole and self._feed.content and self._feed.keep:
            self._played.append(self._feed.content)
        self._at_boundary = True

    def finished_recordings(self) -> list[str]:
        """Once the visits that are due have been settled: the recordings of which all is now stored."""
        is_quiet, self._at_boundary = self._at_boundary and not self._open, False
        if not is_quiet:
            return []
        self._recent.clear()  # recordings may overlap in time
        finished, self._played = self._played, []
        return finished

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
            may_teach=visit.is_visitor and not visit.feed.is_replayed,
        )

    def far_job(self, conditions: FarConditions) -> DescribeAfar:
        visit = self.due[0]
        visit.may_want = False
        return DescribeAfar(0, visit.large_crops(), visit.small, conditions)

    def record(self, answer: Decided) -> Record | None:
        """What the writer must deal with before the answer is settled: a visit's end, or a stranger's arrival."""
        visit, verdict, run_store = self.due[0], answer.verdict, self._run_store
        is_unnamed = verdict.person is None and visit.named is None
        if is_unnamed and not visit.is_visitor:
            return None
        if not visit.finished and not (is_unnamed and verdict.reason == "stranger" and visit.alert is None):
            return None
        event, face, grouping = self._event(visit, verdict, "sighting" if visit.finished else "unknown"), None, None
        if verdict.person is None and visit.is_clear:
            signature = signature_of(run_store.same_face, [each for each in visit.shots if each.is_clear])
            until = None if visit.feed.lossy else run_store.opening_seq
            grouping = Grouping(run_store.same_face, signature, until, visit.alert.visitor if visit.alert else None)
        if visit.finished and visit.feed.keep:
            face = self._face(visit, answer)
        return Record(event, verdict.person, face, answer.update, run_store.revision, grouping)

    def settle(self, verdict: Verdict, recorded: Event | None) -> list[tuple[Event, Array]]:
        """Take an answer as final. Return its events, each with its best shot."""
        visit, events = self.due.popleft(), []
        crop = visit.shots[verdict.best_shot].shot.crop
        if verdict.person is not None and visit.named is None:
            same = [each for each in earlier(visit, self._open) if each.named and each.named.person == verdict.person]
            if same and not visit.finished and visit.alert is None:
                self._join(visit, same[0])
                return []
            events.append(self._event(visit, verdict, "identified"))
        elif recorded and recorded.reason == "stranger" and visit.alert is None and visit.named is None:
            visit.alert = replace(recorded, type="unknown")
            events += [] if recorded.muted else [visit.alert]
        visit.named = verdict if verdict.person is not None else None
        if visit.named or visit.finished:
            self._label(visit)
        if visit.finished:
            visit.shots, visit.small, visit.scene = [], (), None
            self._open.remove(visit)
            self._recent.append(visit)
            events += [recorded] if recorded else []
        return [(event, crop) for event in events]

    def names(self, tracks: Iterable[int]) -> dict[int, str | None]:
        """Of those tracks that have been decided."""
        return {track: self._run_store.name(self._people[track]) for track in tracks if track in self._people}

    def _leave_seam(self, below: float = math.inf) -> None:
        for end in [end for end in self._at_seam if end.track < below]:
            self._at_seam.remove(end)
            self._end(self._visits[end.track], end.track)

    def _face(self, visit: OpenVisit, answer: Decided) -> SeenFace:
        features = Features("", {}, "", np.empty(0))  # after an error, to be computed from the picture when needed
        best, rule = visit.shots[answer.verdict.best_shot].shot, self._run_store.same_face
        if answer.evidence:
            mean = Visit.from_arrays(answer.evidence)
            features = Features(
                self._run_store.fingerprint, answer.evidence, rule.kind, rule.signature(mean.row, mean.width)
            )
        learnt, origin = answer.update is not None, (visit.feed.content, best.box[2], visit.scene)
        return SeenFace(as_jpeg(best.crop, 90), features, answer.verdict.likely, learnt, *origin)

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
        is_new = visit.named is None and visit.alert is None  # no event has told of it
        if is_new and (first := predecessor(self._run_store.same_face, visit, earlier(visit, self._open))):
            visit = self._join(visit, first)
        if visit.named is None:
            self.due.append(visit)

    def _begin(self, shot: Shot, start: float) -> OpenVisit:
        # A recording gives the same ids each time that it is played.
        when = self._feed.content or f"{self._run_store.opening_seq} {shot.track} {start}"
        key = hashlib.sha256(f"{self.camera} {when} {shot.frame} {shot.box}".encode()).hexdigest()[:24]
        visit = OpenVisit(key, self._feed, start, start, [shot.track], {shot.track}, {shot.after or shot.track})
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

    def _event(self, visit: OpenVisit, verdict: Verdict, kind: Literal["identified", "unknown", "sighting"]) -> Event:
        best = visit.shots[verdict.best_shot].shot
        return Event(
            type=kind,
            id=visit.key,
            camera=self.camera,
            track=str(visit.tracks[0]),
            person=self._run_store.name(verdict.person),
            score=round(verdict.score, 4),
            frame=best.frame,
            box=best.source_box or best.box,
            start=timestamp(visit.start),
            end=timestamp(visit.end),
            reason=verdict.reason,
            offset=None if best.offset is None else round(best.offset, 3),
            file=best.file,
            outside_id=self._run_store.outside_id(verdict.person),
        )
