import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from stream.api import Farface
from stream.tasks.demo import make_material


class Command:
    """The installed `farface` command, with a data folder of its own."""

    def __init__(self, data, models, profile):
        self.data, self.models, self.profile = data, models, profile
        self.environment = os.environ | {"FARFACE_DATA": str(data), "FARFACE_MODELS": str(models)}
        self.started = []

    def line(self, *words):
        profile = ["--profile", self.profile] if self.profile != "neural" else []
        return [str(Path(sys.executable).with_name("farface")), *map(str, words), *profile]

    def __call__(self, *words, check=True):
        done = subprocess.run(self.line(*words), env=self.environment, capture_output=True, text=True, timeout=300)
        assert not check or done.returncode == 0, done.stderr
        return done

    def events(self, *words):
        return [json.loads(line) for line in self("run", *words).stdout.splitlines()]

    def start(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        self.started.append(subprocess.Popen(self.line(*words), env=self.environment, **options))
        return self.started[-1]

    def refuses(self, *words):
        """Return the one line with which a command fails."""
        done = self(*words, check=False)
        assert done.returncode != 0
        assert len(done.stderr.splitlines()) == 1, done.stderr
        return done.stderr

    def api(self, **options):
        return Farface(self.data, profile=self.profile, models=self.models, **options)


@pytest.fixture(scope="session")
def material(tmp_path_factory):
    """A 16 s clip of eight ORL people, and a gallery of other photos of every other one."""
    gallery, clip, visitors = make_material(tmp_path_factory.mktemp("material"))
    return SimpleNamespace(gallery=gallery, clip=clip, visitors=visitors, enrolled=visitors[::2])


@pytest.fixture(scope="session")
def _enrolled_once(tmp_path_factory):
    folders = {}

    def folder(gallery, models, profile):
        if (gallery, profile) not in folders:
            folders[gallery, profile] = tmp_path_factory.mktemp("enrolled")
            with Farface(folders[gallery, profile], profile=profile, models=models) as farface:
                farface.enroll_folder(gallery)
        return folders[gallery, profile]

    return folder


@pytest.fixture
def command(tmp_path_factory, _enrolled_once):
    """Return a function that makes a Command, with a gallery already enrolled if one is given."""
    made = []

    def make(gallery=None, models=None):
        profile = "neural" if models else "classic"
        models = models or tmp_path_factory.mktemp("no-models")
        data = tmp_path_factory.mktemp("farface") / "data"
        if gallery:
            shutil.copytree(_enrolled_once(gallery, models, profile), data)
        made.append(Command(data, models, profile))
        return made[-1]

    yield make
    for process in (process for each in made for process in each.started):
        process.kill()
        process.wait()


@pytest.fixture
def classic(command, material):
    """The classic profile with the ORL gallery enrolled. It needs nothing from outside."""
    return command(material.gallery)


@pytest.fixture
def neural(command, material, models):
    """The default profile with the ORL gallery enrolled."""
    return command(material.gallery, models)


@pytest.fixture
def scenes(shared):
    return shared / "data/scenes"


@pytest.fixture
def chokepoint(command, scenes, models):
    """The default profile with the scenes' gallery enrolled."""
    return command(scenes / "gallery", models)


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    return find


@pytest.fixture(scope="session")
def until():
    """Return a function that waits for a condition to give something true, and returns that."""

    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.05)
        return result

    return wait
