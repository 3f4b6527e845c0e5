"""Workers that join over TCP: real ones in another network namespace, and faulty ones on loopback."""

import itertools
import json
import math
import os
import queue
import shutil
import stat
import subprocess
import threading
from collections import Counter
from contextlib import ExitStack, closing

import msgspec
import numpy as np
import pytest
import zmq

from recognizer.alignment import align
from recognizer.core.samples import orl_faces
from recognizer.decision.verdict import Verdict
from recognizer.errors import InputError
from recognizer.photos import read_photo
from stream.core.health import Health
from stream.pipeline.transport import wire
from stream.pipeline.transport.link import MOST_BYTES_TO_HUB, HubLink, connect, make_keys, require_keys
from stream.pipeline.transport.messages import (
    PROTOCOL,
    Beat,
    Decide,
    Decided,
    Describe,
    Described,
    Dismiss,
    FeedEnd,
    Found,
    Hello,
    Ready,
    Release,
    ToWorker,
    Watch,
    Welcome,
)
from stream.tracking.findings import Picture, Shot, TrackEnd
from tests.stream.rig import Run, ffmpeg, people, sightings


@pytest.fixture(scope="module")
def short(tmp_path_factory, material, program):
    return ffmpeg(program, material.clip, "-t 3.6 -c copy", tmp_path_factory.mktemp("short") / "short.mp4")


@pytest.fixture
def two_hosts(program):
    """Return what to put before a command to run it on the hub's host, 192.0.2.1, and on the workers'."""
    ip, names = program("ip"), [f"farface-{os.getpid()}-{side}" for side in ("hub", "workers")]
    with ExitStack() as stack:
        for name in names:
            if subprocess.run([ip, "netns", "add", name]).returncode:
                (pytest.fail if os.environ.get("CI") else pytest.skip)("making network namespaces needs root")
            stack.callback(subprocess.run, [ip, "netns", "delete", name], check=True)
        steps = [f"-n {names[0]} link add name wire type veth peer name wire netns {names[1]}"]
        for number, name in enumerate(names, 1):
            steps += [f"-n {name} address add 192.0.2.{number}/24 dev wire", f"-n {name} link set dev wire up"]
        for step in steps:
            subprocess.run([ip, *step.split()], check=True)
        yield [[ip, "netns", "exec", name] for name in names]


def start_on(host, farface, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    farface.started.append(subprocess.Popen([*host, *farface.line(*words)], env=farface.environment, **pipes))
    return Run(farface.started[-1])


def test_workers_on_another_host_give_the_same_events_and_one_with_other_keys_gets_no_work(
    command, material, models, short, two_hosts, tmp_path
):
    hub, far, near = command(material.gallery, models), command(models=models), command(material.gallery, models)
    hub("keys", tmp_path / "keys")
    make_keys(tmp_path / "other")
    (tmp_path / "theirs").mkdir()
    for name in ("hub.key", "worker.key_secret"):
        shutil.move(tmp_path / "keys" / name, tmp_path / "theirs")
    shutil.copy(tmp_path / "theirs/hub.key", tmp_path / "other")
    config = tmp_path / "hub.toml"
    config.write_text("[workers]\nlisten='tcp://192.0.2.1:8471'\nkeys='keys'\ndetectors=0\nenhancers=0\nrecognizers=0")
    joining = [("enhancer", "other"), ("detector", "theirs"), ("enhancer", "theirs"), ("recognizer", "theirs")]
    run = start_on(two_hosts[0], hub, "run", short, "--config", config)
    workers = [
        start_on(two_hosts[1], far, "worker", role, "--hub", "tcp://192.0.2.1:8471", "--keys", tmp_path / keys)
        for role, keys in joining
    ]
    with near.api() as api:
        expected = [json.loads(event.json()) for event in api.watch(short)]
    assert run.wait() == 0
    assert people(run.events)
    assert run.events == expected
    assert run.log.count("has joined") == 3
    again = start_on(two_hosts[0], hub, "run", short, "--again", "--config", config)
    assert again.wait() == 0, "workers outlast their hub"
    assert len(sightings(again.events)) == len(sightings(expected))
    assert [worker.stop() for worker in workers] == [0] * 4
    assert not far.data.exists(), "a worker stores nothing"


@pytest.mark.parametrize("host", ["0.0.0.0", "*", "192.0.2.1", "[::]", "eth0", "hub.example", "127.0.0.1.example"])
def test_an_address_beyond_loopback_needs_keys(host):
    with pytest.raises(InputError, match="needs keys"):
        require_keys(f"tcp://{host}:8471", None)


@pytest.mark.parametrize("address", ["192.0.2.1:8471", "tcp://127.0.0.1", "tcp://127.0.0.1:0;192.0.2.1:8471"])
def test_an_unclear_address_is_refused(address):
    with pytest.raises(InputError, match="expected an address"):
        require_keys(address, None)


def test_the_commands_refuse_a_network_without_keys(neural, short, two_hosts, tmp_path):
    (tmp_path / "hub.toml").write_text("workers.listen = 'tcp://0.0.0.0:8471'")
    for words in (
        ["run", short, "--config", tmp_path / "hub.toml"],
        ["worker", "enhancer", "--hub", "tcp://192.0.2.2:1"],
    ):
        run = start_on(two_hosts[0], neural, *words)
        assert run.wait() == 1
        assert "needs keys" in run.log


def test_keys_are_private_and_never_overwritten(tmp_path):
    make_keys(tmp_path / "keys")
    assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("keys/*_secret")] == [0o600] * 2
    with pytest.raises(InputError, match="already holds keys"):
        make_keys(tmp_path / "keys")


def test_a_peer_without_the_right_key_gets_nothing_and_injects_nothing(tmp_path, tmp_path_factory, free_port, until):
    for name in ("ours", "unrelated", "knows the hub"):
        make_keys(tmp_path / name)
    shutil.copy(tmp_path / "ours/hub.key", tmp_path / "knows the hub")
    address, counters, heard = f"tcp://localhost:{free_port()}", Counter(), []
    with ExitStack() as stack:
        link = stack.enter_context(closing(HubLink(tmp_path_factory.mktemp("s"), address, tmp_path / "ours", counters)))
        *strangers, ours = (
            stack.enter_context(connect(address, keys))
            for keys in (None, tmp_path / "unrelated", tmp_path / "knows the hub", tmp_path / "ours")
        )
        for number, peer in enumerate([*strangers, ours]):
            try:
                peer.send_multipart(wire.encode(Hello("enhancer", number, None)), zmq.NOBLOCK)
            except zmq.Again:  # already turned away
                assert peer is not ours

        def listen():
            for peer, hello in link.receive(0.1):
                heard.append(hello.protocol)
                link.send(peer, Beat())
            return heard and counters["refused_peers"]

        until(listen)
        for _ in range(10):  # a stranger's greeting might come later than ours
            listen()
        assert ours.poll(60_000)
        assert not any(peer.poll(100) for peer in strangers)
    assert heard == [3]
    assert counters["refused_peers"]


class StandIn:
    """A worker that says what the test tells it to. It answers beats all the while, or the hub would give it up."""

    def __init__(self, address, role, row_size=0, pid=None):
        self.inbox, self.outbox, self._closed = queue.SimpleQueue(), queue.SimpleQueue(), threading.Event()
        self._thread = threading.Thread(target=self._serve, args=[address], daemon=True)
        self._thread.start()
        self.send(Hello(role, PROTOCOL, pid))
        self.expect(Welcome)
        self.send(Ready(row_size))

    def send(self, message):
        self.outbox.put(wire.encode(message))

    def expect(self, kind):
        while not isinstance(message := self.inbox.get(timeout=60), kind):
            pass
        return message

    def close(self):
        self._closed.set()
        self._thread.join()

    def _serve(self, address):
        with connect(address, None) as socket:
            while not self._closed.is_set():
                while not self.outbox.empty():
                    socket.send_multipart(self.outbox.get())
                if socket.poll(10):
                    message = wire.decode(socket.recv_multipart(), ToWorker)
                    (self.send if isinstance(message, Beat) else self.inbox.put)(message)


@pytest.fixture
def open_hub(neural, tmp_path, free_port):
    """Return a function that starts a run which listens on loopback, and lacks the workers of some roles."""
    address, port = f"tcp://127.0.0.1:{free_port()}", free_port()
    with ExitStack() as stack:

        def join(*how):
            return stack.enter_context(closing(StandIn(address, *how)))

        def start(missing, *words):
            counts = "".join(f"{role}s = 0\n" for role in missing)
            (tmp_path / "hub.toml").write_text(f"monitoring.port = {port}\n[workers]\nlisten = '{address}'\n{counts}")
            return Run(neural.start("run", *words, "--config", tmp_path / "hub.toml"), port), join, address

        yield start


def test_malformed_oversized_and_senseless_findings_are_dropped_and_counted(open_hub, short, tmp_path, until):
    run, join, _ = open_hub(["detector"], short, "--annotate", tmp_path / "out.mp4")
    detector = join("detector")
    detector.expect(Watch)
    for frames in ([b""], [b"\xc1"], wire.encode(Described(1, np.ones(3)))[:1], [bytes(MOST_BYTES_TO_HUB + 1)]):
        detector.outbox.put(frames)
    crop = align(read_photo(orl_faces()["s2"][0]), [[29, 51], [63, 51]])
    shot = Shot(1, 1e9, 1e9, 0, (5, 5, 50, 50), 0.5, crop)
    faults = [{"start": math.nan}, {"moment": 1e300}, {"offset": math.inf}, {"frame": 2**64 - 1}, {"quality": 0.0}]
    faults += [{"quality": math.nan}, {"box": (0, 0, 0, 0)}, {"crop": crop[:9]}, {"crop": crop > 0}]
    senseless = [msgspec.structs.replace(shot, **fault) for fault in faults]
    senseless += [TrackEnd(1, 1e18), Picture(0.0, b"\xff\xd8 no picture", 1.0, {}), Picture(math.nan, b"", 1.0, {})]
    for seq, finding in enumerate([shot, *senseless, TrackEnd(1, 1e9 + 1)]):
        detector.send(Found("short", seq, finding))
    detector.send(Found("no such camera", 0, shot))
    until(lambda: run.metric("malformed_messages_total") == len(senseless) + 4)
    assert run.metric("oversized_messages_total") == 1
    detector.send(Found("short", len(senseless) + 2, FeedEnd(Health("finished", is_whole=True))))
    assert run.wait() == 0
    assert [(event["box"], event["person"]) for event in sightings(run.events)] == [([5, 5, 50, 50], None)]
    assert f"dropped {len(senseless) + 5} malformed or oversized" in run.log


def test_work_that_is_answered_senselessly_goes_to_a_sound_worker(neural, command, material, models, open_hub, short):
    with command(material.gallery, models).api() as api:
        expected = [json.loads(event.json()) for event in api.watch(short)]
    run, join, address = open_hub(["enhancer", "recognizer"], short)
    recognizer = join("recognizer")
    size = api.profile.describer.dimensions
    rows = [np.ones(3, np.float32), np.full(size, np.nan, np.float32), np.ones((1, size), np.float32)]
    rows = [*((row, 1.0) for row in rows), (np.ones(size, np.float32), math.nan)]
    for row, length in rows:
        enhancer = join("enhancer", size)
        enhancer.send(Described(enhancer.expect(Describe).job, row, length=length))
        enhancer.expect(Dismiss)
    neural.start("worker", "enhancer", "--hub", address)
    verdicts = [Verdict(None, 0.5, 999), Verdict(None, math.nan, 0), Verdict(10**9, 0.9, 0)]
    for verdict in verdicts:
        recognizer.send(Decided(recognizer.expect(Decide).job, verdict))
        recognizer.expect(Dismiss)
        recognizer = join("recognizer")
    recognizer.send(Hello("recognizer", PROTOCOL + 1, None))  # leaves
    neural.start("worker", "recognizer", "--hub", address)
    assert run.wait() == 0
    assert sightings(expected)
    assert run.events == expected
    assert f"dropped {len(rows) + len(verdicts)} malformed" in run.log


def test_a_senseless_answer_from_a_local_worker_costs_only_that_job(neural, open_hub, short, until):
    with neural.api() as api:
        size = api.profile.describer.dimensions
    run, join, address = open_hub(["detector"], short)
    real = []
    for role in ("enhancer", "recognizer"):  # the first ones greet the hub at once, and their successors do not
        [first] = until(lambda role=role: run.workers(role))
        first.kill()
        real += until(lambda role=role, first=first: [each for each in run.workers(role) if each != first])
        real[-1].suspend()  # before it can, so that a stand-in takes its place
    enhancer, recognizer = join("enhancer", size, real[0].pid), join("recognizer", 0, real[1].pid)
    neural.start("worker", "detector", "--hub", address)
    rows = itertools.cycle([np.full(size, np.nan, np.float32), np.ones(size, np.float32)])

    def answer():
        for worker in (enhancer, recognizer):
            match worker.inbox.empty() or worker.inbox.get():
                case Describe(job):
                    worker.send(Described(job, next(rows)))
                case Decide(job):
                    worker.send(Decided(job, Verdict(10**9, 0.9, 0)))
        return run.process.poll() is not None

    until(answer)
    assert run.wait() == 0, run.log
    assert {(event["person"], event["reason"]) for event in run.events} == {(None, "error")}


def test_a_detector_that_joins_late_takes_its_share_of_the_cameras(open_hub, free_port):
    _, join, _ = open_hub(["detector"], *(f"rtsp://127.0.0.1:{free_port()}/a" for _ in range(4)))
    first = join("detector")
    cameras = {first.expect(Watch).feed.camera for _ in range(4)}
    second = join("detector")
    moved = {first.expect(Release).camera for _ in range(2)}
    assert {second.expect(Watch).feed.camera for _ in range(2)} == moved < cameras


def test_a_fork_that_no_role_needs_does_not_stay(open_hub, short):
    run, join, _ = open_hub(["detector"], short)
    join("detector").expect(Watch)
    [enhancer], [recognizer] = run.workers("enhancer"), run.workers("recognizer")
    assert set(enhancer.parent().children()) == {enhancer, recognizer}
