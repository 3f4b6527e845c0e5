"""The cameras of a site: those in the config, and those that were added in the console."""

from stream.core.settings import Camera, Settings
from stream.storage import Store
from stream.storage.database import FILE


def configured_cameras(settings: Settings) -> list[tuple[str | None, Camera]]:
    """Where both have a name, the config's counts."""
    added = {}
    if (settings.data / FILE).exists():
        with Store(settings.data) as store:
            added = store.added_cameras.all()
    return list((added | settings.cameras).items())
