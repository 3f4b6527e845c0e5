"""Real parts for the pipeline's tests and benchmarks: cameras on loopback, and a run that can be observed."""

import base64
import hashlib
import json
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import psutil
from prometheus_client.parser import text_string_to_metric_families

from stream.core.health import Health
from stream.core.settings import Camera
from stream.sources.feeds import read_feed, resolve
from stream.storage import Store

H264 = "-c:v libx264 -preset ultrafast -crf 18 -pix_fmt yuv420p"
H265 = "-c:v libx265 -preset ultrafast -crf 18 -x265-params log-level=error:keyint=15"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ffmpeg(program, source, options, target):
    """Convert `source`. The options are split at spaces."""
    line = [program("ffmpeg"), "-v", "error", "-nostdin", "-y", "-i", source, *options.split(), target]
    subprocess.run(line, check=True, cwd=target.parent)
    return target


def repeated(program, source, times, target):
    """`source` played several times over. `target` must end in .ts, the format whose files can simply be joined."""
    target.write_bytes(ffmpeg(program, source, "-c copy", target).read_bytes() * times)
    return target


def sightings(events):
    return [event for event in events if event["type"] == "sighting"]


def people(events):
    return {event["person"] for event in sightings(events)} - {None}


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Run:
    """Collects what a started `farface run` prints, and reads its metrics if it serves them on `port`."""

    def __init__(self, process, port=None):
        self.process, self._port = process, port
        self.events, self.log = [], ""
        self.printed_at = []  # Unix time of each event
        self._readers = [threading.Thread(target=read, daemon=True) for read in (self._read_events, self._read_log)]
        for reader in self._readers:
            reader.start()

    def _read_events(self):
        for line in self.process.stdout:
            self.printed_at.append(time.time())
            self.events.append(json.loads(line))

    def _read_log(self):
        for line in self.process.stderr:
            self.log += line

    def of(self, camera):
        return [event for event in self.events if event["camera"] == camera]

    def workers(self, role=None):
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] if (role or "stream.pipeline.worker") in " ".join(child.cmdline()).split() else []
        return found

    def metrics(self):
        """Values by name and label, without the prefix; empty until the run serves them."""
        assert self.process.poll() is None, self.log
        try:
            text = DIRECT.open(f"http://127.0.0.1:{self._port}/metrics", timeout=10).read().decode()
        except OSError:
            return {}
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return {(each.name.removeprefix("farface_"), *each.labels.values()): each.value for each in samples}

    def metric(self, *name_and_label):
        return self.metrics().get(name_and_label, 0)

    def wait(self, seconds=120):
        self.process.wait(seconds)
        for reader in self._readers:
            reader.join(10)
        return self.process.returncode

    def kill_everything(self):
        for process in (self.process, *self.workers()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return self.wait()

    def stop(self):
        self.process.terminate()
        return self.wait()


class RtspServer:
    """mediamtx, with only RTSP over TCP switched on. With a password, readers must log in as `viewer`."""

    def __init__(self, program, folder, port, password=None, certificate=None):
        self._program, self.port, self._config = program, port, folder / f"mediamtx-{port}.yml"
        self._publishers = {}
        reader = {"user": "any"}
        if password:
            digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
            reader = {"user": "viewer", "pass": f"sha256:{digest}"}
        config = dict.fromkeys(("api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"), False) | {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{port}",
            "rtspTransports": ["tcp"],
            "readTimeout": "60s",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                reader | {"permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if certificate:
            secure = {
                "rtspsAddress": f"127.0.0.1:{port}",
                "rtspServerKey": str(certificate),
                "rtspEncryption": "strict",
            }
            config |= secure | {"rtspServerCert": str(certificate)}
        self._scheme = "rtsps" if certificate else "rtsp"
        self._config.write_text(json.dumps(config))
        self.start()

    def start(self):
        self.process = subprocess.Popen([self._program("mediamtx"), self._config], cwd=self._config.parent)
        while True:
            assert self.process.poll() is None, "mediamtx did not start"
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)

    def url(self, path):
        return f"{self._scheme}://127.0.0.1:{self.port}/{path}"

    def publish(self, path, clip, loop=True, options=""):
        """Play `clip` in real time without encoding it again, and return the process that does."""
        line = [self._program("ffmpeg"), "-v", "fatal", "-nostdin", "-re", "-stream_loop", "-1" if loop else "0"]
        line += ["-i", clip, "-c", "copy", *options.split(), "-f", "rtsp", "-rtsp_transport", "tcp", self.url(path)]
        process = subprocess.Popen(line)
        self._publishers[process.pid] = process
        return process

    def close(self):
        """Kill the server and its publishers."""
        for process in [self.process, *self._publishers.values()]:
            process.kill()
            process.wait()


class MjpegCamera(ThreadingHTTPServer):
    """Serves JPEG files in a loop, as cheap cameras do: at its own rate, with no time stamps."""

    def __init__(self, files, rate, login=None, certificate=None, port=0):
        super().__init__(("127.0.0.1", port), _MjpegHandler)
        self.requests = []
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.jpegs, self.rate, self.login = [file.read_bytes() for file in files], rate, login
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}/video"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.jpegs = []
        self.shutdown()
        self.server_close()


class _MjpegHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        camera.requests.append(self.headers)
        if target := self.path.partition("?to=")[2]:
            self.send_response(302)
            self.send_header("Location", target)
            self.end_headers()
            return
        if (
            camera.login
            and self.headers["Authorization"] != f"Basic {base64.b64encode(camera.login.encode()).decode()}"
        ):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        began, sent = time.monotonic(), 0
        with suppress(OSError):
            while jpegs := camera.jpegs:
                jpeg = jpegs[sent % len(jpegs)]
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                sent += 1
                time.sleep(max(began + sent / camera.rate - time.monotonic(), 0))

    def log_message(self, *_):
        pass


def pieces_of(value):
    """Pieces from all over a stored value, less headers and other filler. Each is too long to recur by chance."""
    if isinstance(value, str):
        return {value.encode()}
    found = [value[start : start + 48] for start in range(100, len(value) - 48, 100)]
    header = value.find(b"\xff\xd8\xff")  # and the tables that all JPEG files share
    filler = value[header : value.index(b"\xff\xda", header) + 60] if value[header + 6 :][:4] == b"JFIF" else b""
    return {piece for piece in found if len(set(piece)) > 24 and piece[:4] not in filler and piece[-4:] not in filler}


def found_in(folder, pieces):
    # Through another process: closing a database file here would drop this process's SQLite locks.
    content = subprocess.check_output(["cat", "/dev/null", *(file for file in folder.rglob("*") if file.is_file())])
    return {piece for piece in pieces if piece in content}


def feed_of(camera):
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        [(feed, _)] = resolve([(None, camera)], Path(folder), store.addresses)
    return feed


@contextmanager
def reading(source, seconds_a_frame=0, **settings):
    """Read a camera on a thread, and collect (frame, its age) and None for each lost picture."""
    feed = feed_of(Camera(source=source, **settings))
    seen, stop = SimpleNamespace(health=Health(), frames=[], ages=[], losses=0), threading.Event()

    def read():
        for frame in read_feed(feed, seen.health, stop):
            if frame is None:
                seen.losses += 1
            else:
                seen.ages.append(time.monotonic() - frame.arrived)
                seen.frames.append(frame)
                time.sleep(seconds_a_frame)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    try:
        yield seen
    finally:
        stop.set()
        thread.join(15)
    assert not thread.is_alive()
