"""A run contacts nobody, and neither inference runtime reports to its maker.

Everything is traced in a network namespace with no way out, so that a failure sends nothing either.
"""

import importlib.util
import re
import subprocess
import sys

import numpy as np
import pytest

from recognizer.core.inference import ANY_SIZE, load_network
from recognizer.models import SFACE, YUNET, ModelStore
from tests.conftest import missing
from tests.stream.rig import ffmpeg

SHAPES = {"yunet": (YUNET, ANY_SIZE, (96, 128, 3)), "sface": (SFACE, (112, 112), (112, 112, 3))}
ONNX_RUNTIME = """
import sys, time
from pathlib import Path
import numpy as np
from recognizer.core.inference import _onnxruntime

network = _onnxruntime(Path(sys.argv[1]), eval(sys.argv[2]), "CPUExecutionProvider")
np.savez(sys.argv[4], *network(np.load(sys.argv[3])))
time.sleep(1)
"""


@pytest.fixture
def traced(program, tmp_path_factory):
    """Return a function that runs a command as on a new user's machine, and gives its Internet sockets and the files
    that it left at home. The runtimes keep quiet where they see CI, so they must not see it."""

    def trace(line, **variables):
        home, log = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("trace") / "log"
        tracer = [program("unshare"), "-rn", program("strace"), "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", log]
        done = subprocess.run([*tracer, *line], env={"HOME": str(home)} | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout, re.findall(r"socket\(AF_INET.*", log.read_text()), list(home.rglob("*"))

    return trace


def test_the_trace_sees_a_socket_in_a_child_process(traced):
    child = f"import subprocess; subprocess.run([{sys.executable!r}, '-c', 'import socket; socket.socket()'])"
    assert traced([sys.executable, "-c", child])[1]


def test_a_run_opens_no_internet_socket_and_leaves_no_telemetry_files(neural, material, program, traced, tmp_path):
    clip = ffmpeg(program, material.clip, "-t 3 -c copy", tmp_path / "clip.mp4")
    events, sockets, files = traced(neural.line("run", clip, "--data", neural.data, "--models", neural.models))
    assert "sighting" in events
    assert not sockets
    assert {file.parent.parts[-3:] for file in files if file.is_file()} == {(".cache", "farface", "networks")}


def test_a_playlist_file_cannot_reach_the_network(neural, traced, tmp_path):
    playlist = tmp_path / "list.m3u8"
    playlist.write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:9/a.ts\n#EXT-X-ENDLIST\n")
    refused, sockets, _ = traced(["/bin/sh", "-c", '! "$@" 2>&1', "sh", *neural.line("run", playlist)])
    assert "not a video" in refused
    assert not sockets


@pytest.mark.parametrize("name", ["yunet", "sface"])
def test_onnx_runtime_is_silent_and_agrees_with_openvino(models, traced, tmp_path, name):
    if not importlib.util.find_spec("onnxruntime"):
        missing("ONNX Runtime")
    model, free, shape = SHAPES[name]
    path, image = ModelStore(models).path(model), np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    np.save(tmp_path / "in.npy", image)
    line = [sys.executable, "-c", ONNX_RUNTIME, path, repr(free), tmp_path / "in.npy", tmp_path / "out.npz"]
    assert traced(line)[1:] == ([], [])
    for ours, theirs in zip(load_network(path, free)(image), np.load(tmp_path / "out.npz").values(), strict=True):
        assert ours.shape == theirs.shape
        assert np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs) + 1e-3, "OpenVINO may use 16 bits"


def test_a_host_program_may_still_import_what_was_blocked():
    script = """
import sys
from recognizer.core.inference import _openvino_core
_openvino_core()
assert None not in sys.modules.values() and "openvino_telemetry" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)
