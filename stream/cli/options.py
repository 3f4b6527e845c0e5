"""The options that most commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import Parameter

if TYPE_CHECKING:
    from stream.api import Farface
    from stream.core.settings import Settings


@Parameter(name="*", group="Common options")
@dataclass(frozen=True)
class Common:
    config: Path | None = None
    """A TOML file of settings."""
    profile: Literal["neural", "classic"] | None = None
    """neural, the default, needs a download of 11 MB. classic needs none."""
    data: Path | None = None
    """The folder for people and sightings (or FARFACE_DATA)."""
    models: Path | None = None
    """A folder that holds the model files (or FARFACE_MODELS)."""
    timezone: str | None = None
    """Of the times that you type and read, and those in file names, such as Europe/Berlin."""

    def settings(self, **overrides: object) -> Settings:
        from stream.core.settings import load_settings

        return load_settings(
            self.config, profile=self.profile, data=self.data, models=self.models, timezone=self.timezone, **overrides
        )

    def service_settings(self, **overrides: object) -> Settings:
        """For `run` and `serve`, whose config file is the whole truth: without limits in it, the defaults apply."""
        from stream.core.settings import Retention

        settings = self.settings(**overrides)
        if self.config:
            settings.retention = settings.retention or Retention()
        return settings

    def open(self) -> Farface:
        from stream.api import Farface

        return Farface(settings=self.settings())
