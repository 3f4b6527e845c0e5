"""The hub's loop: admits workers, passes their messages to the dispatcher, and notices when one is gone."""

import logging
import threading
import time
from collections.abc import Callable
from typing import get_args

from recognizer.decision.verdict import Verdict
from recognizer.errors import InputError
from stream.core.health import Health
from stream.outputs.monitor import Monitor, View
from stream.pipeline.hub.dispatch import Dispatcher
from stream.pipeline.hub.feed_queue import FeedQueue
from stream.pipeline.hub.registry import Peer
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.hub.supervisor import Supervisor
from stream.pipeline.transport import messages, validation
from stream.pipeline.transport.link import HubLink

TICK_SECONDS = 0.5
HUNG_BEATS = 20  # unanswered, before a worker is given up
LOADING_BEATS = 240  # the same, while it loads its models
FINISH_SECONDS = 8  # for detectors to end their tracks, after which the hub ends them itself
GIVE_UP_SECONDS = 25  # for everything to finish

log = logging.getLogger(__name__)


class Hub:
    def __init__(
        self,
        link: HubLink,
        supervisor: Supervisor,
        work: Dispatcher,
        run_store: RunStore,
        monitor: Monitor,
        welcome: messages.Welcome,
    ) -> None:
        self._link, self._supervisor, self._work, self._run_store = link, supervisor, work, run_store
        self._monitor, self._welcome = monitor, welcome
        self._peers = work.registry.peers
        self._stopping_since: float | None = None
        self._row_size = 0

    def run(self, stop: threading.Event, on_tick: Callable[[], None]) -> None:
        """Return when every feed has ended, or `stop` has been set, and all tracks are decided."""
        next_tick = 0.0
        while not all(queue.is_done for queue in self._work.queues.values()):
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
            self._link.send(address, messages.Dismiss())

    def _handle(self, address: bytes, message: messages.ToHub) -> None:
        peer = self._peers.get(address)
        if isinstance(message, messages.Hello):
            self._admit(address, message)
            return
        if peer is None:
            self._link.send(address, messages.Dismiss())
            return
        peer.unanswered = 0
        match message:
            case messages.Ready(row_size):
                self._ready(peer, row_size)
            case messages.Fault(cause):
                self._fault(peer, cause)
            case messages.Beat(cameras):
                for held in peer.feeds:
                    self._update_health(held, cameras.get(held.feed.label, held.health))
            case messages.Found():
                self._found(peer, message)
            case messages.Preview(camera, picture):
                feed = self._work.feeds.get(camera)
                if feed and feed in peer.feeds and self._check(validation.is_valid_finding(picture)):
                    names = self._work.queues[feed.feed.camera].tracks.names(picture.boxes)
                    self._monitor.show(feed.feed.camera, View(picture, names))
            case messages.Described(job) if peer.role == "enhancer" and job in peer.jobs:
                self._described(peer, message)
            case messages.Decided(job) if peer.role == "recognizer" and job in peer.jobs:
                self._decided(peer, message)

    def _admit(self, address: bytes, hello: messages.Hello) -> None:
        if address in self._peers:
            self._work.lose(self._peers[address])
        if hello.protocol != messages.PROTOCOL:
            log.warning("refused one %s of another version of farface", hello.role)
            return
        if hello.pid is not None:
            if hello.pid not in self._supervisor.pids:  # it has died since
                return
            self._supervisor.greeted(hello.pid)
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

    def _found(self, peer: Peer, found: messages.Found) -> None:
        queue, finding = self._work.feeds.get(found.camera), found.finding
        if not self._check(peer.role == "detector" and queue is not None) or queue not in peer.feeds:
            return
        assert queue is not None
        if found.seq != queue.received:
            self._give_up(peer, "lost a message")
        elif not self._check(validation.is_valid_finding(finding)):
            self._work.drop(queue)
        else:
            self._supervisor.worked(peer.role)
            if isinstance(finding, messages.FeedEnd):
                self._update_health(queue, finding.health)
            self._work.found(peer, queue, finding)
            if queue.ended:
                self._start_feeds()

    # A remote worker that answers senselessly loses its work to another. One of our own would only be replaced by
    # its like, which would fail in the same way, so there the one job is given up.

    def _described(self, peer: Peer, answer: messages.Described) -> None:
        if self._check(validation.is_valid_description(answer, self._row_size)):
            self._supervisor.worked(peer.role)
            self._work.described(peer, answer.job, answer)
        elif peer.pid:
            self._work.described(peer, answer.job, None)
        else:
            self._give_up(peer, "sent a senseless description")

    def _decided(self, peer: Peer, answer: messages.Decided) -> None:
        queue, _ = peer.jobs[answer.job]
        if self._check(validation.is_valid_answer(answer, len(queue.tracks.due[0].shots), self._run_store.may_know)):
            self._supervisor.worked(peer.role)
            self._work.decided(peer, answer)
        elif peer.pid:
            self._work.decided(
                peer, messages.Decided(answer.job, Verdict(person=None, score=0, best_shot=0, reason="error"))
            )
        else:
            self._give_up(peer, "sent a senseless verdict")

    def _check(self, sensible: bool) -> bool:
        self._monitor.counters["malformed_messages"] += not sensible
        return sensible

    def _update_health(self, queue: FeedQueue, health: Health) -> None:
        if queue.feed.kind == "live" and health.state != queue.health.state:
            if health.state == "offline":
                log.warning("%s is offline (%s); trying again", queue.feed.camera, health.problem)
            elif health.state == "running":
                log.info("%s is connected", queue.feed.camera)
        if health.detail_problem and not queue.health.detail_problem:
            log.warning("%s goes on without its large stream (%s)", queue.feed.camera, health.detail_problem)
        queue.health = health
        if (pin := health.pin) and not queue.feed.pin:
            queue.feed.pin = pin
            self._work.writer.submit(lambda store: store.addresses.set_pin(queue.feed.host, pin))

    def _start_feeds(self) -> None:
        """Start only when every role can take work, so that no first frame waits or is lost."""
        registry = self._work.registry
        local_ready = self._supervisor.pids <= {peer.pid for peer in self._peers.values() if peer.ready}
        if (
            self._stopping_since is None
            and local_ready
            and all(registry.ready(role) for role in get_args(messages.Role))
        ):
            self._work.placement.balance()
            self._work.placement.start_feeds()

    def _tick(self) -> None:
        for pid in self._supervisor.replace_dead():
            self._monitor.counters["worker_restarts"] += 1
            for peer in [peer for peer in self._peers.values() if peer.pid == pid]:
                self._work.lose(peer)
        watched = [feeds[0].feed.label for name in self._monitor.watched() if (feeds := self._work.queues[name].feeds)]
        for peer in list(self._peers.values()):
            peer.unanswered += 1
            if peer.unanswered > (HUNG_BEATS if peer.ready else LOADING_BEATS):
                self._give_up(peer, "does not answer")
                continue
            self._link.send(peer.address, messages.Beat())
            if peer.role == "detector" and peer.shown != watched:
                peer.shown = watched
                self._link.send(peer.address, messages.Show(watched))
        self._work.writer.retry()
        if self._run_store.is_stale():
            self._work.reload()
        self._start_feeds()
        self._report()

    def _give_up(self, peer: Peer, why: str) -> None:
        log.warning("one %s %s; its work goes to another", peer.role, why)
        self._link.send(peer.address, messages.Dismiss())
        if peer.pid:
            self._supervisor.kill(peer.pid)
        self._work.lose(peer)

    def _report(self) -> None:
        self._monitor.cameras = {name: queue.health for name, queue in self._work.queues.items()}
        self._monitor.workers = {role: len(self._work.registry.ready(role)) for role in get_args(messages.Role)}
        self._monitor.ticked = time.monotonic()

    def _wind_down(self) -> bool:
        """End all feeds. Return False when waiting longer is of no use."""
        if self._stopping_since is None:
            self._stopping_since = time.monotonic()
            for queue in self._work.queues.values():
                while len(queue.feeds) > 1:  # later recordings are left for the next run
                    self._work.placement.release(queue.feeds.pop())
            for peer in self._work.registry.ready("detector"):
                self._link.send(peer.address, messages.Finish())
        waited = time.monotonic() - self._stopping_since
        feeds = [feed for queue in self._work.queues.values() for feed in queue.feeds if not feed.ended]
        if given_up := [f for f in feeds if waited > FINISH_SECONDS or not self._work.registry.detector_of(f)]:
            for feed in given_up:
                feed.end()
                self._work.placement.release(feed)
            self._work.resume()
        if waited > GIVE_UP_SECONDS:
            log.warning("stopped with tracks undecided, because no worker took them")
        return waited <= GIVE_UP_SECONDS
