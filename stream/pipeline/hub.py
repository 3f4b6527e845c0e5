"""The hub's loop: admits workers, passes their messages to the dispatcher, and notices when one is gone."""

import logging
import threading
import time
from collections.abc import Callable
from typing import get_args

from recognizer.errors import InputError
from recognizer.identity.records import Verdict
from stream.monitor import Monitor, View
from stream.pipeline import sense
from stream.pipeline.books import Books
from stream.pipeline.crew import Crew
from stream.pipeline.dispatch import Dispatcher
from stream.pipeline.lane import Lane
from stream.pipeline.link import HubLink
from stream.pipeline.messages import (
    PROTOCOL,
    Beat,
    Decided,
    Described,
    Dismiss,
    Fault,
    Finish,
    Found,
    Hello,
    Preview,
    Ready,
    Role,
    Show,
    ToHub,
    Welcome,
)
from stream.pipeline.roster import Peer
from stream.sources.frames import Health

TICK_SECONDS = 0.5
HUNG_BEATS = 20  # unanswered, before a worker is given up
LOADING_BEATS = 240  # the same, while it loads its models
FINISH_SECONDS = 8  # for detectors to end their tracks, after which the hub ends them itself
GIVE_UP_SECONDS = 25  # for everything to finish

log = logging.getLogger(__name__)


class Hub:
    def __init__(
        self, link: HubLink, crew: Crew, work: Dispatcher, books: Books, monitor: Monitor, welcome: Welcome
    ) -> None:
        self._link, self._crew, self._work, self._books = link, crew, work, books
        self._monitor, self._welcome = monitor, welcome
        self._peers = work.roster.peers
        self._stopping_since: float | None = None
        self._row_size = 0

    def run(self, stop: threading.Event, on_tick: Callable[[], None]) -> None:
        """Return when every feed has ended, or `stop` has been set, and all tracks are decided."""
        next_tick = 0.0
        while not all(lane.is_done for lane in self._work.lanes.values()):
            if stop.is_set() and not self._wind_down():
                break
            for address, message in self._link.receive(min(max(next_tick - time.monotonic(), 0.001), TICK_SECONDS)):
                self._handle(address, message)
            self._work.collect()
            if time.monotonic() >= next_tick:
                self._tick()
                on_tick()
                next_tick = time.monotonic() + TICK_SECONDS
        self._report()
        for address in self._peers:
            self._link.send(address, Dismiss())

    def _handle(self, address: bytes, message: ToHub) -> None:
        peer = self._peers.get(address)
        if isinstance(message, Hello):
            self._admit(address, message)
            return
        if peer is None:
            self._link.send(address, Dismiss())
            return
        peer.unanswered = 0
        match message:
            case Ready(row_size):
                self._ready(peer, row_size)
            case Fault(cause):
                self._fault(peer, cause)
            case Beat(cameras):
                for held in peer.lanes:
                    self._update_health(held, cameras.get(held.name, held.health))
            case Found():
                self._found(peer, message)
            case Preview(camera, picture):
                lane = self._work.lanes.get(camera)
                if lane and lane in peer.lanes and self._check(sense.of_finding(picture)):
                    self._monitor.show(camera, View(picture, lane.ledger.names()))
            case Described(job) if peer.role == "enhancer" and job in peer.jobs:
                self._described(peer, message)
            case Decided(job) if peer.role == "recognizer" and job in peer.jobs:
                self._decided(peer, message)

    def _admit(self, address: bytes, hello: Hello) -> None:
        if address in self._peers:
            self._work.lose(self._peers[address])
        if hello.protocol != PROTOCOL:
            log.warning("refused one %s of another version of farface", hello.role)
            return
        if hello.pid is not None:
            if hello.pid not in self._crew.pids:  # it has died since
                return
            self._crew.greeted(hello.pid)
        self._peers[address] = Peer(address, hello.role, hello.pid)
        self._link.send(address, self._welcome)

    def _ready(self, peer: Peer, row_size: int) -> None:
        peer.ready = True
        if peer.role == "enhancer":
            self._row_size = self._row_size or row_size
        if not peer.pid:
            log.info("a remote %s has joined", peer.role)
        self._work.resume()
        self._start_feeds()

    def _fault(self, peer: Peer, cause: str) -> None:
        if peer.pid:
            raise InputError(cause)
        log.warning("one %s on another host cannot start: %s", peer.role, cause)
        self._work.lose(peer)

    def _found(self, peer: Peer, found: Found) -> None:
        lane, finding = self._work.lanes.get(found.camera), found.finding
        if not self._check(peer.role == "detector" and lane is not None) or lane not in peer.lanes:
            return
        assert lane is not None
        if found.seq != lane.received:
            self._give_up(peer, "lost a message")
        elif not self._check(sense.of_finding(finding)):
            self._work.drop(lane)
        else:
            self._crew.worked(peer.role)
            self._work.found(peer, lane, finding)
            if lane.ended:
                self._start_feeds()

    # A remote worker that answers senselessly loses its work to another. One of our own would only be replaced by
    # its like, which would fail in the same way, so there the one job is given up.

    def _described(self, peer: Peer, answer: Described) -> None:
        if self._check(sense.of_row(answer.row, self._row_size)):
            self._crew.worked(peer.role)
            self._work.described(peer, answer)
        elif peer.pid:
            self._work.undescribable(peer, answer.job)
        else:
            self._give_up(peer, "sent a senseless description")

    def _decided(self, peer: Peer, answer: Decided) -> None:
        lane, _ = peer.jobs[answer.job]
        assert lane.asking is not None
        if self._check(sense.of_answer(answer, len(lane.ledger.open[lane.asking].shots), self._books)):
            self._crew.worked(peer.role)
            self._work.decided(peer, answer)
        elif peer.pid:
            self._work.decided(peer, Decided(answer.job, Verdict(person=None, score=0, best_shot=0, reason="error")))
        else:
            self._give_up(peer, "sent a senseless verdict")

    def _check(self, sensible: bool) -> bool:
        self._monitor.counters["malformed_messages"] += not sensible
        return sensible

    def _update_health(self, lane: Lane, health: Health) -> None:
        if lane.feed.kind == "live" and health.state != lane.health.state:
            if health.state == "offline":
                log.warning("%s is offline (%s); trying again", lane.name, health.problem)
            elif health.state == "running":
                log.info("%s is connected", lane.name)
        lane.health = health
        if (pin := health.pin) and not lane.feed.pin:
            lane.feed.pin = pin
            self._work.writer.submit(lambda store: store.addresses.set_pin(lane.feed.host, pin))

    def _start_feeds(self) -> None:
        """Start only when every role can take work, so that no first frame waits or is lost."""
        roster = self._work.roster
        local_ready = self._crew.pids <= {peer.pid for peer in self._peers.values() if peer.ready}
        if self._stopping_since is None and local_ready and all(roster.ready(role) for role in get_args(Role)):
            self._work.balance()
            self._work.start_feeds()

    def _tick(self) -> None:
        for pid in self._crew.replace_dead():
            self._monitor.counters["worker_restarts"] += 1
            for peer in [peer for peer in self._peers.values() if peer.pid == pid]:
                self._work.lose(peer)
        watched = self._monitor.watched()
        for peer in list(self._peers.values()):
            peer.unanswered += 1
            if peer.unanswered > (HUNG_BEATS if peer.ready else LOADING_BEATS):
                self._give_up(peer, "does not answer")
                continue
            self._link.send(peer.address, Beat())
            if peer.role == "detector" and peer.shown != watched:
                peer.shown = watched
                self._link.send(peer.address, Show(watched))
        self._work.writer.retry()
        if self._books.is_stale():
            self._work.reload()
        self._start_feeds()
        self._report()

    def _give_up(self, peer: Peer, why: str) -> None:
        log.warning("one %s %s; its work goes to another", peer.role, why)
        self._link.send(peer.address, Dismiss())
        if peer.pid:
            self._crew.kill(peer.pid)
        self._work.lose(peer)

    def _report(self) -> None:
        self._monitor.cameras = {name: lane.health for name, lane in self._work.lanes.items()}
        self._monitor.workers = {role: len(self._work.roster.ready(role)) for role in get_args(Role)}
        self._monitor.ticked = time.monotonic()

    def _wind_down(self) -> bool:
        """End all feeds. Return False when waiting longer is of no use."""
        if self._stopping_since is None:
            self._stopping_since = time.monotonic()
            for peer in self._work.roster.ready("detector"):
                self._link.send(peer.address, Finish())
        waited = time.monotonic() - self._stopping_since
        for lane in self._work.lanes.values():
            detector = self._work.roster.holder("detector", lane)
            if not lane.ended and (detector is None or waited > FINISH_SECONDS):
                lane.end()
                if detector:
                    detector.lanes.discard(lane)
                self._work.resume()
        if waited > GIVE_UP_SECONDS:
            log.warning("stopped with tracks undecided, because no worker took them")
        return waited <= GIVE_UP_SECONDS
