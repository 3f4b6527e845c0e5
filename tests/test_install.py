"""The wheel, installed as a user would, in a fresh environment outside the checkout."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from stream.tasks.demo import make_material

ROOT = Path(__file__).parents[1]
PACKAGES = ("stream", "recognizer", "cotransfer")
EVERY_LIBRARY = """
import pkgutil, sys
from farface import Farface, InputError
import recognizer.core.inference, stream
for module in pkgutil.walk_packages(stream.__path__, "stream."):
    __import__(module.name)
recognizer.core.inference._openvino_core()
assert stream.__file__.startswith(sys.prefix)
print(open("/proc/self/maps").read())
"""


def run(*line, **options):
    done = subprocess.run(line, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "uv", "build", "--out-dir", folder, ROOT)  # by way of the source archive
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """Return a function that runs a program of the new environment, at home, with nothing of ours around it."""
    venv, home = tmp_path_factory.mktemp("venv"), tmp_path_factory.mktemp("home")
    run(sys.executable, "-m", "uv", "venv", "--python", sys.executable, venv, cwd=home)
    run(sys.executable, "-m", "uv", "pip", "install", "--python", venv, "-c", ROOT / "constraints.txt", wheel, cwd=home)
    refusal = subprocess.run([venv / "bin/farface", "demo"], cwd=home, capture_output=True, text=True)
    assert refusal.returncode == 1 and "`demo` extra" in refusal.stderr
    run(sys.executable, "-m", "uv", "pip", "install", "--python", venv, f"{wheel}[demo]", cwd=home)
    yield lambda name, *words: run(venv / "bin" / name, *words, cwd=home, env={"HOME": str(home)})
    shutil.rmtree(venv)


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = [ROOT / "farface.py", *(path for name in PACKAGES for path in (ROOT / name).rglob("*") if path.is_file())]
    assert packed == {str(path.relative_to(ROOT)) for path in files if path.suffix != ".pyc"}
    assert {"recognizer/priors/neural.npz", "stream/storage/schema.sql", "stream/web/static/index.html"} < packed


def test_the_demo_works_with_no_models(installed, tmp_path):
    said = installed("farface", "demo", "--models", tmp_path, "--out", tmp_path / "demo.mp4")
    assert re.search(r"s  ORL s11 +score", said) and (tmp_path / "demo.mp4").stat().st_size


def test_a_real_run_names_the_enrolled_visitor(installed, models, tmp_path):
    gallery, clip, visitors = make_material(tmp_path)
    installed("farface", "enroll", "--name", "Ada", gallery / visitors[2], "--models", models)
    events = map(json.loads, installed("farface", "run", clip, "--models", models).splitlines())
    sightings = sorted((event for event in events if event["type"] == "sighting"), key=lambda event: event["start"])
    assert [event["person"] for event in sightings] == [None, None, "Ada", *[None] * 5]


def test_no_graphics_library_of_the_system_is_loaded(installed):
    loaded = set(re.findall(r"/\S+\.so\S*", installed("python", "-c", EVERY_LIBRARY)))
    assert all(any(name in path for path in loaded) for name in ("cv2", "libavcodec", "libopenvino", "heif"))
    systems = [path for path in loaded if "site-packages" not in path]
    assert not [path for path in systems if re.search(r"lib(GL|EGL|X|xcb|glib|gtk|Qt|wayland|drm)", path)]
