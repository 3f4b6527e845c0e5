"""Getting the models, from a folder or from a stand-in for the hub, and the demo without them."""

import hashlib
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import pytest

from recognizer.core.samples import orl_faces
from recognizer.models import SFACE, YUNET, ModelStore, ModelsUnavailable

PHOTO = orl_faces()["s11"][0]
NEURAL = (YUNET, SFACE)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers))
        content = self.server.files.get(self.path)
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.send_header("ETag", hashlib.sha256(content or b"").hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.files.get(self.path, b""))

    def log_message(self, *_):
        pass


def address(model):
    return f"/{model.repository}/resolve/main/{model.name}"


@pytest.fixture
def hub(models):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.requests = {address(model): (models / model.name).read_bytes() for model in NEURAL}, []
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def no_hub():
    """A port of our own on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def newcomer(command, tmp_path):
    """Return a function that makes the command as a new user has it, with the hub at a port on loopback."""

    def make(port):
        farface = command()
        farface.profile = "neural"
        farface.environment = {"HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_TOKEN": "private"}
        return farface

    return make


def test_a_file_with_another_hash_is_refused(tmp_path):
    (tmp_path / YUNET.name).write_bytes(b"not the model")
    with pytest.raises(ModelsUnavailable, match=f"{YUNET.name} is damaged or another version"):
        ModelStore(tmp_path).path(YUNET)


def test_a_named_folder_is_only_read_and_the_hub_is_not_asked(newcomer, hub, models, tmp_path):
    farface, folder = newcomer(hub.server_port), tmp_path / "models"
    line = farface.refuses("enroll", "--name", "Ada", PHOTO, "--models", folder)
    assert all(str(part) in line for part in (YUNET.name, SFACE.name, folder))
    assert not folder.exists()
    folder.mkdir()
    shutil.copy(models / YUNET.name, folder)
    assert f"{SFACE.name} is not in the models folder" in farface.refuses(
        "enroll", "--name=A", PHOTO, "--models", folder
    )
    assert not hub.requests


def test_the_models_are_downloaded_once_and_without_the_users_token(newcomer, hub, tmp_path):
    farface = newcomer(hub.server_port)
    assert f"Downloading {SFACE.name}" in farface("enroll", "--name", "Ada", PHOTO).stderr
    assert {path for path, _ in hub.requests} == set(hub.files)
    assert not any("Authorization" in headers for _, headers in hub.requests)
    assert {path.name for path in tmp_path.glob(".cache/farface/models/*.onnx")} == {YUNET.name, SFACE.name}
    hub.requests.clear()
    done = farface("identify", PHOTO)
    assert (done.stdout.split("\t")[1], done.stderr, hub.requests) == ("Ada", "", [])


def test_a_wrong_download_is_not_kept(newcomer, hub):
    farface, sound = newcomer(hub.server_port), hub.files[address(YUNET)]
    hub.files[address(YUNET)] = b"<html>Sign in to this network</html>"
    done = farface("enroll", "--name", "Ada", PHOTO, check=False)
    assert done.returncode == 1 and "wrong SHA-256" in done.stderr.splitlines()[-1]
    hub.files[address(YUNET)] = sound
    assert farface("enroll", "--name", "Ada", PHOTO).stdout == "Enrolled 1 photo of 1 person.\n"


def test_with_no_hub_the_error_names_the_files_and_where_to_put_them(newcomer, no_hub, tmp_path):
    done = newcomer(no_hub)("enroll", "--name", "Ada", PHOTO, check=False)
    _downloading, line = done.stderr.splitlines()
    assert done.returncode == 1
    assert all(str(part) in line for part in (YUNET.name, SFACE.name, tmp_path / ".cache/farface/models"))
    assert not (tmp_path / ".local").exists()


def test_with_no_hub_the_demo_says_that_it_uses_classic_and_leaves_the_users_data_alone(newcomer, no_hub, tmp_path):
    farface, data = newcomer(no_hub), tmp_path / ".local/share/farface"
    data.mkdir(parents=True)
    for name in ("farface.sqlite", "prior-classic.npz"):
        (data / name).write_text("opening this would fail")
    farface.environment["FARFACE_DATA"] = str(data)
    done = farface("demo", "--out", tmp_path / "demo.mp4")
    assert "Using the classic profile" in done.stderr
    assert [path.read_text() for path in data.iterdir()] == ["opening this would fail"] * 2

    enrolled, _, seen = done.stdout.partition("Seen:")
    named = [line.split(" s  ")[1].split("  ")[0] for line in seen.splitlines() if " s  ORL" in line]
    assert len(named) >= 3 and set(named) <= set(enrolled.splitlines()[0].removeprefix("Enrolled: ").split(", "))
    walking = enrolled.splitlines()[1].partition(": ")[2].split(", ")
    assert named == [name for name in walking if name in named]  # each once, and in their turn
    with av.open(tmp_path / "demo.mp4") as video:
        assert video.duration / av.time_base == pytest.approx(16, abs=0.5)
