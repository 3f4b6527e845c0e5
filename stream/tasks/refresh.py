"""After a change of profile or prior, compute stored features again from the pictures that they came from."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from recognizer.adaptation.far_examples import far_row
from recognizer.adaptation.memory import USUAL_FAR_WIDTHS
from recognizer.adaptation.records import FarConditions
from recognizer.adaptation.visits import Visit, summarise
from recognizer.decision.stills import as_track
from recognizer.enrolment.portraits import Portrait
from recognizer.enrolment.same_face import SameFace
from recognizer.enrolment.templates import templates
from recognizer.errors import InputError
from recognizer.faces import Array
from recognizer.photos import read_photo
from recognizer.profiles import Profile
from stream.storage import Store
from stream.tasks.pool import ProfilePool, Progress, batches

log = logging.getLogger(__name__)


def prepare(store: Store, profile: Profile, cameras: Collection[str], progress: Progress | None = None) -> None:
    """Fetch the models, and bring up to date all that naming faces on these cameras needs."""
    profile.fetch_models()
    if not store.people.names():
        log.warning("nobody is enrolled in %s, so no face will get a name", store.database.path.parent)
    refresh_templates(store, profile, progress)
    refresh_evidence(store, profile, store.faces.with_other_evidence(profile.fingerprint, cameras))


def refresh_templates(
    store: Store, profile: Profile, progress: Progress | None = None, of: Collection[int] | None = None
) -> None:
    """For everyone, or for some people."""

    def save(photo: int, rows: Array | None) -> None:
        if rows is not None:
            store.people.set_templates(photo, profile.fingerprint, rows)
            store.database.revise()

    def compute(parts: Profile, portrait: Portrait | None) -> Array | None:
        return templates(parts, portrait) if portrait else None

    missing = store.people.photos_without_templates(profile.fingerprint)
    if of is not None:
        missing = sorted({photo for person in of for photo in store.people.photo_ids(person)}.intersection(missing))
    _compute_again(store, profile, missing, store.people.portrait, compute, save, progress)


def refresh_evidence(store: Store, profile: Profile, sighting_ids: Sequence[str]) -> None:
    def save(key: str, visit: Visit | None) -> None:
        if visit:
            store.faces.set_evidence(key, profile.fingerprint, visit.to_arrays())
            store.database.revise()

    def with_far_example(parts: Profile, shot: tuple[bytes, int]) -> Visit:
        visit, usual = _visit(parts, shot), FarConditions(USUAL_FAR_WIDTHS, None)
        if visit.far:
            return visit
        return replace(visit, far_row=far_row(parts.describer, parts.detector, [read_photo(shot[0])], [], usual))

    _compute_again(store, profile, sighting_ids, store.faces.best_shot, with_far_example, save, None)


def refresh_signatures(store: Store, profile: Profile, progress: Progress | None = None) -> None:
    rule = SameFace(profile.calibration, profile.fingerprint)

    def save(key: str, visit: Visit | None) -> None:
        store.faces.set_signature(key, rule.kind, rule.signature(visit.row, visit.width) if visit else np.empty(0))

    others = store.faces.with_other_signatures(rule.kind)
    _compute_again(store, profile, others, store.faces.best_shot, _visit, save, progress)


def _visit(profile: Profile, shot: tuple[bytes, int]) -> Visit:
    return summarise(as_track(profile, read_photo(shot[0]), shot[1]), profile.calibration)[0]


def _compute_again[Key, Picture, Result](
    store: Store,
    profile: Profile,
    keys: Sequence[Key],
    read: Callable[[Key], Picture],
    compute: Callable[[Profile, Picture], Result],
    save: Callable[[Key, Result | None], None],
    progress: Progress | None,
) -> None:
    """`save` is given None for a picture that is damaged, or has gone meanwhile."""
    if not keys:
        return
    profile.fetch_models()
    done = 0
    with ProfilePool(profile) as pool:
        for batch in batches(keys):
            pictures = {}
            for key in batch:
                try:
                    pictures[key] = read(key)
                except InputError as error:
                    log.warning("a stored picture is passed over: %s", error)
            results = dict(zip(pictures, pool.map(compute, pictures.values()), strict=True))
            with store.database.transaction():
                for key in batch:
                    result = results.get(key)
                    save(key, None if isinstance(result, InputError) else result)
            done += len(batch)
            if progress:
                progress(done, len(keys))
