"""What goes on in the background while cameras are watched or the console is served."""

from collections.abc import Iterator
from contextlib import contextmanager

from recognizer.profiles import Profile
from stream.core.settings import Settings
from stream.core.threads import every
from stream.storage import Store
from stream.storage.retention import give_back_room
from stream.tasks.refresh import refresh_evidence, refresh_templates

TIDY_SECONDS = 600  # rare, since a pass that expires a remembered visit makes the recognizers reload
FOLLOW_SECONDS = 0.5


@contextmanager
def tidying(settings: Settings) -> Iterator[None]:
    """Apply the retention limits now, and then regularly until the block ends."""

    def tidy() -> None:
        with Store(settings.data) as store:
            give_back_room(store.tidy(None).database)  # by the limits last set, even if another command set them

    with Store(settings.data) as store:
        store.tidy(settings.retention)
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
