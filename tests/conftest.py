import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from stream.core.threads import LIBRARY_THREADS

os.environ.update(LIBRARY_THREADS)  # as the command does, before NumPy is imported
pytest_plugins = ["tests.stream.fixtures"]

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--last-skipped", action="store_true", help="run only the tests that the last whole run skipped")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--last-skipped"):
        skipped = set(config.cache.get("farface/skipped", []))
        items[:] = [item for item in items if item.nodeid in skipped]


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "cache") and not config.getoption("--last-skipped"):
        config.cache.set("farface/skipped", [report.nodeid for report in terminalreporter.stats.get("skipped", [])])


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and tools that is kept outside the repository."""
    folder = Path(os.environ.get("FARFACE_SHARED") or Path(__file__).parents[2] / "shared").resolve()
    if not (folder / "data").is_dir():
        missing("the shared data folder (../shared or FARFACE_SHARED)")
    return folder


@pytest.fixture(scope="session")
def models(shared):
    return shared / "data/models"


@pytest.fixture(scope="session")
def program():
    """Return a function that gives the path of a system program."""
    path = os.pathsep.join([str(Path(__file__).parents[1] / ".venv-tools/bin"), os.environ["PATH"], "/usr/sbin"])
    return lambda name: shutil.which(name, path=path) or missing(f"the program {name}")
