"""Cameras: their state, live pictures, zones, and what they have learnt. A name may be any text, so it is a query."""

import base64
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, Field

from stream.storage import Store
from stream.web.context import Context, Shared, Stored
from stream.web.fields import Body

MOST_AREAS = 32  # of each kind, on one camera

Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
Corner = Annotated[list[Fraction], Field(min_length=2, max_length=2)]
Polygon = Annotated[list[Corner], Field(min_length=3, max_length=100)]

router = APIRouter(prefix="/cameras", tags=["cameras"])


class Areas(Body):
    """Polygons of [x, y] in fractions of the picture. Faces count in the zones, if any, and never in masks."""

    zones: Annotated[list[Polygon], Field(max_length=MOST_AREAS)]
    masks: Annotated[list[Polygon], Field(max_length=MOST_AREAS)]


class Live(BaseModel, from_attributes=True):
    state: str = Field(description="connecting, running, offline, finished or failed")
    problem: str | None
    frames: int = Field(description="Read since the start.")
    shed: int = Field(description="Frames passed over because the machine was behind.")
    damaged: int
    reconnects: int
    width: int
    height: int


class Learnt(BaseModel, from_attributes=True):
    visits: int = Field(description="In the camera's memory.")
    faces: int = Field(description="About how many different people those visits show.")
    updates: int = Field(description="Visits that the target SVMs learn from.")
    rollbacks: int = Field(description="Labels that a better visit or a review has withdrawn.")
    seen: int = Field(description="Visits that it has ever learnt from.")
    named: int = Field(description="Of those, how many got a name.")
    named_by_learning: int = Field(description="Of those, how many the enrolled photos alone would not have named.")
    known_from_afar: list[str]
    drifts: int
    weights: list[list[float]] = Field(description="Each row is a visit's number, then each view's target weight.")


class Camera(BaseModel):
    name: str
    live: Live | None = Field(description="Null unless this process is watching the camera.")
    zones: list[Polygon]
    masks: list[Polygon]
    learnt: Learnt | None


class Face(BaseModel):
    person: str | None
    box: list[float] = Field(description="x, y, width and height in the picture's pixels.")


class View(BaseModel):
    time: float = Field(description="Tells one picture from the next.")
    jpeg: str = Field(description="The picture, in Base64.")
    faces: list[Face]


def _known(context: Shared, store: Stored, camera: str) -> str:
    if camera not in _names(context, store):
        raise HTTPException(404, "no such camera")
    return camera


Known = Annotated[str, Depends(_known)]


@router.get("")
def list_cameras(context: Shared, store: Stored) -> list[Camera]:
    """The cameras that are running, configured, or known from their sightings."""
    running = context.monitor.cameras if context.monitor else {}
    learnt = store.cameras.summaries()
    cameras = []
    for name in sorted({*_names(context, store), *learnt}):
        configured = context.settings.cameras.get(name)
        zones, masks = store.cameras.areas(name) or ((configured.zones, configured.masks) if configured else ([], []))
        parts = {"name": name, "live": running.get(name), "zones": zones, "masks": masks, "learnt": learnt.get(name)}
        cameras.append(Camera.model_validate(parts))
    return cameras


@router.get("/view", response_model=View, responses={204: {"description": "No new picture yet; ask again"}})
async def get_view(
    context: Shared,
    camera: str,
    seen: Annotated[float | None, Query(description="The `time` of the picture that you have.")] = None,
) -> View | Response:
    """The latest picture with its faces. Pictures are encoded only for a few seconds after such a request."""
    if not context.monitor or camera not in context.monitor.cameras:
        raise HTTPException(404, "no such camera is running in this process")
    view = context.monitor.view(camera)
    if view is None or view.picture.time == seen:
        return Response(status_code=204)
    picture = view.picture
    faces = [
        Face(person=view.names.get(track), box=[round(value * picture.scale, 1) for value in box])
        for track, box in picture.boxes.items()
    ]
    return View(time=picture.time, jpeg=base64.b64encode(picture.jpeg).decode(), faces=faces)


@router.put("/areas")
def set_areas(store: Stored, camera: Known, areas: Areas) -> Areas:
    """Replace the camera's zones and masks, including those in the config."""
    zones, masks = ([[(x, y) for x, y in polygon] for polygon in kind] for kind in (areas.zones, areas.masks))
    store.cameras.set_areas(camera, zones, masks)
    return areas


@router.delete("/learnt", status_code=204)
async def reset_camera(context: Shared, camera: str) -> None:
    """Drop what the camera has learnt on its own. Its sightings and reviews stay."""
    await context.in_turn(lambda farface: farface.reset_camera(camera))


def _names(context: Context, store: Store) -> set[str]:
    running = context.monitor.cameras if context.monitor else {}
    return {*running, *context.settings.cameras, *store.timeline.cameras()}
