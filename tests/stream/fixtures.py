"""A filled store, a broker, a webhook receiver and a small disk."""

import itertools
import json
import signal
import socket
import ssl
import subprocess
import threading
import uuid
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from recognizer.enrolment.portraits import Portrait
from stream.core.events import Event, timestamp
from stream.outputs import delivery
from stream.outputs.monitor import Monitor
from stream.storage import Store
from stream.storage.faces import Features, SeenFace


class Site:
    """A store and a monitor, filled as a pipeline would fill them, but with random bytes for faces."""

    def __init__(self, data):
        self.data, self.store, self.monitor = data, Store(data), Monitor()
        self._numbers, self._random = itertools.count(1), np.random.default_rng(0)

    def enrol(self, name, size=3000):
        portrait = Portrait(self._random.bytes(size), np.zeros((5, 2)), 80)
        self.store.people.add_photo(name, portrait, "print", self._random.random((1, 64)))
        return self.store.people.id_of(name)

    def event(self, name=None, camera="door", kind="sighting"):
        number = next(self._numbers)
        moment = timestamp(1.8e9 + number)
        return Event(
            type=kind,
            id=f"visit-{number}",
            camera=camera,
            track=str(number),
            person=name,
            score=0.9,
            frame=number,
            box=(1, 2, 30, 40),
            start=moment,
            end=moment,
            reason=None if name else "stranger",
        )

    def face(self, likely=None, remembered=False, size=3000):
        features = Features("print", {"row": self._random.random(32)}, "kind", self._random.random(129))
        return SeenFace(self._random.bytes(size), features, likely, remembered)

    def see(self, name=None, camera="door", **face):
        event, person = self.event(name, camera), name and self.store.people.id_of(name)
        self.store.sightings.add(event, person, self.face(**{"likely": person} | face))
        self.monitor.publish(event)
        return event

    def ids(self):
        return [event.id for _, event in self.store.sightings.after(0, 10**6)]


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path / "data")
    with closing(made.store):
        yield made


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(delivery, "RETRY_SECONDS", (0.1,))
    monkeypatch.setattr(delivery, "POLL_SECONDS", 0.1)


class Mosquitto:
    """A real broker on loopback that keeps its retained messages and sessions over a restart."""

    def __init__(self, program, folder, port, until):
        self.port, self._program, self._folder, self._until = port, program, folder, until
        self._process, self._clients = None, []

    def start(self, rules="allow_anonymous true"):
        config = self._folder / "mosquitto.conf"
        config.write_text(
            f"listener {self.port} 127.0.0.1\nuser root\n"
            f"persistence true\npersistence_location {self._folder}/\n{rules}\n"
        )
        self._process = subprocess.Popen([self._program("mosquitto"), "-c", config], stderr=subprocess.DEVNULL)
        self._until(self._is_listening)

    def demand_login(self, user, password, access):
        users, rules = self._folder / "users", self._folder / "rules"
        subprocess.run([self._program("mosquitto_passwd"), "-c", "-b", users, user, password], check=True)
        rules.write_text(f"topic read #\ntopic readwrite end\nuser {user}\n{access}\n")
        self.stop()
        self.start(f"allow_anonymous true\npassword_file {users}\nacl_file {rules}")

    def stop(self):
        self._process.send_signal(signal.SIGTERM)
        self._process.wait()

    def listen(self):
        """Return a list that fills with the messages from now on, those sent while it reconnects included."""
        messages, subscribed = [], threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, uuid.uuid4().hex, clean_session=False)
        client.on_message = lambda _, __, message: messages.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        self._clients.append(client)
        assert subscribed.wait(20)
        return messages

    def retained(self):
        messages = self.listen()
        self._clients[-1].publish("end", "!", qos=1)
        self._until(lambda: any(message.topic == "end" for message in messages))
        self._clients.pop().disconnect()
        return {message.topic: message.payload.decode() for message in messages if message.retain}

    def close(self):
        for client in self._clients:
            client.disconnect()
        self.stop()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def broker(program, tmp_path_factory, free_port, until):
    with closing(Mosquitto(program, tmp_path_factory.mktemp("broker"), free_port(), until)) as mosquitto:
        mosquitto.start()
        yield mosquitto


@pytest.fixture
def certificate(program, tmp_path):
    """A self-signed certificate for 127.0.0.1, in one file with its key."""
    pem = tmp_path / "loopback.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-keyout", pem, "-out", pem], check=True)
    return pem


@pytest.fixture
def receiver(request):
    """A web server that records requests and answers with its `status`. With a certificate, it speaks TLS."""
    state = SimpleNamespace(status=200, requests=[])
    state.accepted = lambda: [json.loads(request.body) for request in state.requests if request.status == 200]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = self.rfile.read(int(self.headers["Content-Length"] or 0)), state.status
            state.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body, status=status))
            self.send_response(status)
            self.send_header("Location", f"{state.url}/elsewhere")
            self.end_headers()

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        if "certificate" in request.fixturenames:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(request.getfixturevalue("certificate"))
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            state.url = state.url.replace("http", "https")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield state
        server.shutdown()


@pytest.fixture
def small_disk(tmp_path, program):
    """A tmpfs of 8 MB, mounted in a namespace of its own and seen from outside through the process that holds it."""
    mount = tmp_path / "disk"
    mount.mkdir()
    script = 'mount -t tmpfs -o size=8m tmpfs "$0" && echo mounted && exec cat'
    line = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, mount]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield SimpleNamespace(
            inside=mount,
            outside=Path(f"/proc/{holder.pid}/root{mount}"),
            enter=[program("nsenter"), f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"],
        )
