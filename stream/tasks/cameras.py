"""The cameras of a site: those in the config, and those that were added in the console."""

from contextlib import suppress

from recognizer.errors import InputError
from stream.core.settings import Camera, Settings
from stream.storage import Store
from stream.storage.database import FILE


def configured_cameras(settings: Settings) -> list[tuple[str | None, Camera]]:
    """Where both have a name, the config's counts."""
    added = {}
    if (settings.data / FILE).exists():
        with suppress(InputError), Store(settings.data) as store:  # whoever opens it next says what is wrong
            added = store.added_cameras.all()
    return list((added | settings.cameras).items())
