"""Adding, testing, changing and removing cameras. No reply holds a password, or a path, which may contain one."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

from recognizer.errors import InputError
from stream.core.addresses import is_live, without_login
from stream.core.settings import LONGEST_CAMERA_NAME, Camera
from stream.sources.feeds import live_feed
from stream.storage import Store
from stream.storage.names import clean_name
from stream.tasks.camera_check import Finding, check_source
from stream.web.context import Context, Shared, Stored
from stream.web.fields import Body

TEST_SECONDS = 1

Name = Annotated[str, Query(min_length=1, max_length=LONGEST_CAMERA_NAME)]
Text = Annotated[str | None, Field(max_length=2000)]

router = APIRouter(prefix="/added-cameras", tags=["cameras"])


class AddedCamera(BaseModel):
    name: str
    source: str = Field(description="Only the scheme and the host.")
    detail: str | None
    username: str | None
    has_password: bool
    rotate: int
    stretch: float


class Connection(Body):
    """What is null stays as it was, and an empty text removes it. A new address needs the password again."""

    source: Text = None
    detail: Text = None
    username: Text = None
    password: Text = None
    rotate: Literal[0, 90, 180, 270] = 0
    stretch: Annotated[float, Field(ge=0.25, le=4)] = 1


@router.get("")
def list_added_cameras(store: Stored) -> list[AddedCamera]:
    return [_shown(name, camera) for name, camera in store.added_cameras.all().items()]


@router.put("")
def put_camera(context: Shared, store: Stored, camera: Name, body: Connection, new: bool = False) -> AddedCamera:
    """Add or change a camera. A run that watches the configured cameras starts them all again."""
    name = clean_name(camera)
    if name in context.settings.cameras or (new and name in store.added_cameras.all()):
        raise InputError(f"there is already a camera named {name}")
    store.added_cameras.put(name, settings := _settings(store, name, body))
    _reload(context)
    return _shown(name, settings)


@router.delete("", status_code=204)
def remove_camera(context: Shared, store: Stored, camera: Name) -> None:
    """Its sightings stay."""
    if not store.added_cameras.remove(camera):
        raise HTTPException(404, "no camera of that name was added here")
    _reload(context)


@router.post("/test")
def test_camera(context: Shared, store: Stored, camera: Name, body: Connection) -> list[Finding]:
    """Connect with these settings, without saving them, and say what to fix."""
    settings = _settings(store, camera, body)
    try:
        return list(check_source(context.settings, camera, settings, None, TEST_SECONDS, camera))
    except InputError as error:
        return [Finding("FIX", camera, str(error))]


def _settings(store: Store, name: str, body: Connection) -> Camera:
    old = store.added_cameras.all().get(name) or Camera(source="")
    source, detail = (body.source or old.source).strip(), old.detail if body.detail is None else body.detail.strip()
    if not is_live(source) or (detail and not is_live(detail)):
        raise InputError("a camera needs an address like rtsp://192.0.2.10/stream1, or /dev/video0")
    hosts, known = (
        {without_login(each) for each in pair if each} for pair in ((source, detail), (old.source, old.detail))
    )
    if old.password and body.password is None and not hosts <= known:  # or it would be sent to whoever is there
        raise InputError("give the password again for the new address")
    camera = Camera(
        source=source,
        detail=detail or None,
        username=(old.username if body.username is None else body.username) or None,
        password=(old.password if body.password is None else body.password) or None,
        rotate=body.rotate,
        stretch=body.stretch,
    )
    for address in filter(None, (source, detail)):
        live_feed(camera, address)
    return camera


def _shown(name: str, camera: Camera) -> AddedCamera:
    return AddedCamera(
        name=name,
        source=without_login(camera.source),
        detail=camera.detail and without_login(camera.detail),
        username=camera.username,
        has_password=bool(camera.password),
        rotate=camera.rotate,
        stretch=camera.stretch,
    )


def _reload(context: Context) -> None:
    if context.monitor and context.monitor.is_reloadable:
        context.monitor.reload.set()
