"""What goes on in the background while cameras are watched or the console is served."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from recognizer.errors import InputError
from recognizer.profiles import Profile
from stream.core.settings import Settings
from stream.core.threads import every
from stream.storage import Store, clock
from stream.storage.people import NoSuchPerson
from stream.storage.retention import give_back_room
from stream.tasks.find import Search, searching_profile
from stream.tasks.pool import Progress
from stream.tasks.refresh import refresh_evidence, refresh_templates

TIDY_SECONDS = 600  # rare, since a pass that expires a remembered visit makes the recognizers reload
FOLLOW_SECONDS = 0.5

log = logging.getLogger(__name__)


def forget(
    store: Store, settings: Settings, profile: Profile, person_id: int, progress: Progress | None = None
) -> None:
    search = Search(store, searching_profile(store, settings, profile), progress)
    store.erase.person(person_id, [found.entry.place[1] for _, found in search.alike([person_id])])


def end_consents(store: Store, settings: Settings) -> Store:
    """Forget those whose consent has ended."""
    for person_id in store.people.without_consent(clock.read(store.database).now):
        try:
            forget(store, settings, settings.parts(), person_id)
        except NoSuchPerson:  # another process came first
            continue
        except (InputError, sqlite3.OperationalError) as error:
            log.warning("someone whose consent has ended could not be forgotten yet: %s", error)
        else:
            log.warning("the consent of person %d has ended, so they were forgotten", person_id)
    return store


@contextmanager
def tidying(settings: Settings) -> Iterator[None]:
    """Apply the retention limits now, and then regularly until the block ends."""

    def tidy() -> None:
        with Store(settings.data) as store:
            store.tidy(None)  # by the limits last set, even if another command set them
            give_back_room(end_consents(store, settings).database)

    with Store(settings.data) as store:
        end_consents(store.tidy(settings.retention), settings)
    with every(TIDY_SECONDS, tidy):
        yield


@contextmanager
def following(settings: Settings, profile: Profile) -> Iterator[None]:
    """Describe by this run's profile the photos and reviews that other commands add under another."""
    with Store(settings.data) as store:
        seen = -1

        def follow() -> None:
            nonlocal seen
            if (revision := store.database.revision) != seen:
                seen = revision
                refresh_templates(store, profile)
                refresh_evidence(store, profile, store.faces.with_other_evidence(profile.fingerprint, ()))

        with every(FOLLOW_SECONDS, follow):
            yield
