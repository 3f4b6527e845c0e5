"""Cameras: their state, live pictures, zones, and what they have learnt. A name may be any text, so it is a query."""

import base64
import zlib
from typing import Annotated

import cv2
import msgspec
import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, Field

from recognizer.errors import InputError
from stream.api import Summary
from stream.storage import Store
from stream.web.context import Context, Shared, Stored
from stream.web.fields import Body, Version, refuse_if_stale

LEAST_AREA = 1e-5  # of the picture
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
    detail_problem: str | None = Field(description="Why its large stream cannot be used.")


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
    fixed_masks: list[Polygon] = Field(description="Those of the masks that are in the config, and always hold.")
    is_drawn: bool
    version: str = Field(description="Changes with its zones and masks.")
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
    learnt = store.cameras.summaries()
    return [_camera(context, store, name, learnt.get(name)) for name in sorted({*_names(context, store), *learnt})]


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
def set_areas(context: Shared, store: Stored, camera: Known, areas: Areas, version: Version = None) -> Areas:
    """Replace the camera's zones, and its masks but for those in the config."""
    if any(cv2.contourArea(cv2.convexHull(np.array(each, "f4"))) < LEAST_AREA for each in areas.zones + areas.masks):
        raise InputError("a shape has no area: its corners lie on one line")
    zones, masks = ([[(x, y) for x, y in polygon] for polygon in kind] for kind in (areas.zones, areas.masks))
    with store.database.transaction():
        refuse_if_stale(version, _camera(context, store, camera).version)
        store.cameras.set_areas(camera, zones, masks)
    return areas


@router.delete("/areas", status_code=204)
def drop_areas(context: Shared, store: Stored, camera: Known, version: Version = None) -> None:
    """Go back to the zones and masks in the config."""
    with store.database.transaction():
        refuse_if_stale(version, _camera(context, store, camera).version)
        store.cameras.drop_areas(camera)


@router.delete("/learnt", status_code=204)
async def reset_camera(context: Shared, camera: str) -> None:
    """Drop what the camera has learnt on its own. Its sightings and reviews stay."""
    await context.in_turn(lambda farface: farface.reset_camera(camera))


def _camera(context: Context, store: Store, name: str, learnt: Summary | None = None) -> Camera:
    configured = context.settings.cameras.get(name)
    zones, masks = store.cameras.areas_in_force(name, configured)
    parts = {"name": name, "zones": zones, "masks": masks, "learnt": learnt}
    return Camera.model_validate(
        parts
        | {
            "live": context.monitor.cameras.get(name) if context.monitor else None,
            "fixed_masks": configured.masks if configured else [],
            "is_drawn": store.cameras.areas(name) is not None,
            "version": f"{zlib.crc32(msgspec.json.encode([zones, masks])):x}",
        }
    )


def _names(context: Context, store: Store) -> set[str]:
    running = context.monitor.cameras if context.monitor else {}
    return {*running, *context.settings.cameras, *store.added_cameras.all(), *store.timeline.cameras()}
