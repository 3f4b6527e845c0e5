import itertools
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from recognizer.alignment import align
from recognizer.photos import as_jpeg
from stream.core.events import Event, timestamp
from stream.core.settings import load_settings
from stream.outputs.monitor import Monitor
from stream.storage import Store
from stream.storage.faces import Features, SeenFace
from stream.web.server import console

NOON = 1_780_000_000.0


class Site:
    """A console on a real port, with a client that holds the token and one that does not."""

    def __init__(self, stack, settings, monitor, **client):
        stack.enter_context(console(settings, monitor))
        self.settings, self.monitor, self.stop = settings, monitor, stack.close
        self.url = f"{'https' if settings.console.certificate else 'http'}://127.0.0.1:{settings.console.port}"
        self.token = (settings.data / "console.token").read_text().strip()
        self.bearer = {"Authorization": f"Bearer {self.token}"}
        options = {"base_url": self.url, "timeout": 60, "trust_env": False, "verify": False} | client
        self.api = stack.enter_context(httpx.Client(headers=self.bearer, **options))
        self.visitor = stack.enter_context(httpx.Client(**options))
        self.store = stack.enter_context(Store(settings.data))
        self.fingerprint = settings.parts().fingerprint
        self.ids = sorted(self.store.people.names())
        self._numbers = itertools.count(1)

    def get(self, path, **query):
        return self.api.get(f"/api/{path}", params=query).raise_for_status().json()

    def enroll(self, name, *photos):
        files = [("photos", (p.name, p.read_bytes()) if isinstance(p, Path) else p) for p in photos]
        return self.api.post("/api/people", data={"name": name}, files=files)

    def see(self, person_id=None, camera="door", start=None, width=80, crop=None, visitor=None):
        """Store a sighting as the pipeline would, and return its event."""
        number = next(self._numbers)
        when = timestamp(NOON + number if start is None else start)
        name = self.store.people.names().get(person_id)
        event = Event(
            **{"type": "sighting", "id": f"{number:024x}", "camera": camera, "track": str(number), "person": name},
            **{"score": 0.9, "frame": 0, "box": (0, 0, width, width), "start": when, "end": when},
            reason=None if name else "stranger",
            visitor=visitor,
        )
        crop = crop or as_jpeg(np.full((112, 112, 3), number % 256, np.uint8))
        self.store.sightings.add(
            event, person_id, SeenFace(crop, Features(self.fingerprint, {}, "", np.empty(0)), person_id)
        )
        return event


@pytest.fixture
def serve(command, free_port):
    """Return a function that starts a Site on the classic profile."""
    with ExitStack() as everything:

        def start(gallery=None, monitor=None, client=None, cameras=None, **options):
            given = command(gallery)
            options = {"port": free_port()} | options
            settings = load_settings(
                data=given.data, models=given.models, profile="classic", console=options, cameras=cameras
            )
            return Site(everything.enter_context(ExitStack()), settings, monitor, **(client or {}))

        yield start


@pytest.fixture
def restart():
    with ExitStack() as stack:

        def again(site):
            site.stop()
            return Site(stack.enter_context(ExitStack()), site.settings, site.monitor)

        yield again


@pytest.fixture
def site(serve, material):
    """Four people are enrolled. Their numbers are in `ids`, and the first is 1."""
    return serve(material.gallery)


@pytest.fixture
def live(serve, material):
    return serve(material.gallery, Monitor())


@pytest.fixture(scope="session")
def photos(material):
    """Each enrolled person's photos."""
    return [sorted((material.gallery / name).iterdir()) for name in material.enrolled]


@pytest.fixture(scope="session")
def shot(photos):
    """An aligned face, as a sighting keeps it."""
    from recognizer.detection.stills import find_faces
    from recognizer.detection.viola_jones import ViolaJones
    from recognizer.photos import read_photo

    image = read_photo(photos[3][0])
    return as_jpeg(align(image, find_faces(ViolaJones(), image)[0].landmarks))


@pytest.fixture(scope="session")
def awkward_names():
    return ["<img src=x onerror=alert(1)>", "=1+1", "../x", "a/#"]


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    """A page that must end with no script error, breach of the content policy, alert or outside request."""
    context, faults = browser.new_context(timezone_id="Asia/Tokyo", locale="en-GB"), []
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("dialog", lambda alert: faults.append(alert.message) or alert.dismiss())
    page.on("console", lambda line: line.type == "error" and "Failed to load" not in line.text and faults.append(line))
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(sent.url))
    yield page
    context.close()
    assert not faults
