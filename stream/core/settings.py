"""The typed settings, and reading them from a TOML file with errors that name the key."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

import msgspec
import msgspec.inspect
import platformdirs
from msgspec import Meta, field

from recognizer.errors import InputError
from stream.core.addresses import is_live
from stream.core.times import Zone, zone_named

if TYPE_CHECKING:
    from recognizer.profiles import Profile

MOST_CONFIG_BYTES = 1_000_000
LONGEST_CAMERA_NAME = 200
TOPIC = re.compile(r"[^$/+#][^+#]{0,199}(?<!/)")

BuiltInEmbedding = Literal["sface", "arcface"]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Polygon = Annotated[list[tuple[Fraction, Fraction]], Meta(min_length=3, max_length=100)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Port = Annotated[int, Meta(ge=1, le=65535)]
Count = Annotated[int, Meta(ge=0, le=256)]


class Section(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"  # an address or a password must not reach a log through a traceback


class Camera(Section, kw_only=True):
    source: str
    detail: str | None = None  # the same view, larger
    username: str | None = None
    password: str | None = None
    password_env: str | None = None
    transport: Literal["tcp", "udp"] = "tcp"
    realtime: bool = False
    fps: Annotated[float, Meta(gt=0, le=1000)] = 30  # of a folder of frames, which states none
    rotate: Literal[0, 90, 180, 270] = 0  # degrees clockwise
    stretch: Annotated[float, Meta(ge=0.25, le=4)] = 1  # times wider, before it is rotated
    zones: list[Polygon] = []
    masks: list[Polygon] = []

    def __post_init__(self) -> None:
        if is_live(self.source.strip()):
            self.source = self.source.strip()
        if self.detail is not None and is_live(self.detail.strip()):
            self.detail = self.detail.strip()
        if self.detail is not None and is_live(self.detail) != is_live(self.source):
            raise ValueError("source and detail must both be addresses, or both be files")


class Workers(Section, kw_only=True):
    detectors: Count | None = None
    enhancers: Count | None = None
    recognizers: Count | None = None
    listen: str | None = None
    keys: Path | None = None


class Retention(Section, kw_only=True):
    days: Positive = 90
    stranger_days: Positive = 7
    megabytes: Positive = 2000


class Mqtt(Section, kw_only=True):
    host: str
    port: Port = 1883
    username: str | None = None
    password: str | None = None
    password_env: str | None = None
    tls: bool = False
    topic: str = "farface"
    discovery_prefix: str = "homeassistant"
    pictures: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.-]+|[\da-fA-F:.]+", self.host) or self.host.count(":") == 1:
            raise ValueError("host must be a bare name or address, with no mqtt://, login or port")
        for key, topic in (("topic", self.topic), ("discovery_prefix", self.discovery_prefix)):
            if not TOPIC.fullmatch(topic) or not topic.isprintable():
                raise ValueError(f"{key} must be a short topic without + or #, and without $ or / at its ends")
        if self.username is None and (self.password or self.password_env):
            raise ValueError("a password needs a username")


class Webhook(Section, kw_only=True):
    url: str
    secret: str | None = None
    secret_env: str | None = None
    pictures: bool = False

    def __post_init__(self) -> None:
        _check_url(self.url)


class Frigate(Section, kw_only=True):
    url: str
    topic: str = "frigate"
    username: str | None = None
    password: str | None = None
    password_env: str | None = None
    cameras: dict[str, str] = {}  # Frigate's name for each of ours, where they differ

    def __post_init__(self) -> None:
        _check_url(self.url)
        if not TOPIC.fullmatch(self.topic):
            raise ValueError("topic must be a short topic without + or #")


def _check_url(text: str) -> None:
    try:
        url = urlsplit(text)
        valid = url.scheme in ("http", "https") and re.fullmatch(r"[\w.:-]+", url.hostname or "") and url.port != 0
    except ValueError:  # whose message would quote the address
        valid = False
    if not valid:
        raise ValueError("url must be like https://host/path, with any password in it percent-encoded")


class Console(Section, kw_only=True):
    enabled: bool = False
    host: str = "127.0.0.1"
    port: Port = 8470
    allowed_hosts: list[str] = []
    certificate: Path | None = None
    key: Path | None = None


class Monitoring(Section, kw_only=True):
    host: str = "127.0.0.1"
    port: Port | None = None
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning"] = "info"


class OwnEmbedding(Section, kw_only=True):
    path: Path
    size: Annotated[int, Meta(ge=16, le=1024)] = 112
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: Annotated[float, Meta(ge=-1e3, le=1e3)] = 127.5
    scale: Annotated[float, Meta(ge=1e-3, le=1e3)] = 127.5


class Settings(Section, kw_only=True):
    profile: Literal["neural", "classic"] = "neural"
    data: Path = field(default_factory=lambda: platformdirs.user_data_path("farface"))
    models: Path | None = None
    embeddings: Annotated[list[BuiltInEmbedding | OwnEmbedding], Meta(min_length=1, max_length=4)] = field(
        default_factory=lambda: ["sface"]
    )
    device: Literal["cpu", "cuda"] = "cpu"
    mediapipe_model: Path | None = None
    false_name_rate: Annotated[float, Meta(ge=1e-6, le=0.2)] = 0.01
    adapt: bool = True
    keep_frames: bool = False
    timezone: str | None = None
    cameras: dict[str, Camera] = {}
    workers: Workers = field(default_factory=Workers)
    retention: Retention | None = None  # without it, the limits that the data folder was last given
    mqtt: Mqtt | None = None
    webhooks: list[Webhook] = []
    frigate: Frigate | None = None
    console: Console = field(default_factory=Console)
    monitoring: Monitoring = field(default_factory=Monitoring)

    def __post_init__(self) -> None:
        if not all(0 < len(name) <= LONGEST_CAMERA_NAME for name in self.cameras):
            raise ValueError(f"cameras: a name needs 1 to {LONGEST_CAMERA_NAME} characters")
        if len({webhook.url for webhook in self.webhooks}) < len(self.webhooks):
            raise ValueError("webhooks: two have the same url")
        if self.frigate and not self.mqtt:
            raise ValueError("frigate: needs [mqtt], with the broker to which Frigate sends its events")
        zone_named(self.timezone)

    @property
    def zone(self) -> Zone:
        return zone_named(self.timezone)

    def parts(self) -> Profile:
        """The detector, features and prior that these settings choose."""
        from recognizer.features.embedding import BUILT_IN, EmbeddingModel
        from recognizer.models import ModelStore
        from recognizer.profiles import Profile

        chosen = [
            BUILT_IN[each]
            if isinstance(each, str)
            else EmbeddingModel.own(each.path, each.size, each.channels == "rgb", each.mean, each.scale)
            for each in (self.embeddings if self.profile == "neural" else [])
        ]
        # In one order, so that a list in another needs no calibration of its own.
        order = {model.name: model for model in [*(m for m in BUILT_IN.values() if m in chosen), *chosen]}
        return Profile(
            self.profile, ModelStore(self.models, self.device), self.data, self.mediapipe_model, [*order.values()]
        )


def load_settings(config: Path | str | None = None, **overrides: object) -> Settings:
    """Combine, each beating the one before: defaults, the config file, the environment, and overrides not None."""
    table = _read_table(Path(config)) if config else {}
    base = Path(config).parent if config else Path()
    given = {key: os.environ.get(f"FARFACE_{key.upper()}") or None for key in ("data", "models")}
    for key, value in [*given.items(), *overrides.items()]:
        if isinstance(value, dict) and isinstance(table.get(key), dict):
            table[key] |= value
        elif value is not None:
            table[key] = Path(str(value)).expanduser().absolute() if key in given else value
    where = f"{config}: " if config else ""
    _refuse_unknown_keys(table, msgspec.inspect.type_info(Settings), where)
    try:
        settings = msgspec.convert(table, Settings, dec_hook=lambda _, text: _path(base, text))
    except msgspec.ValidationError as error:
        raise InputError(where + _name_the_key(str(error), table)) from None
    for camera in settings.cameras.values():
        if not is_live(camera.source):
            camera.source = str(_path(base, camera.source))
            camera.detail = camera.detail and str(_path(base, camera.detail))
    return settings


def secret(value: str | None, variable: str | None) -> str | None:
    """A password or key, given either in place or as the name of an environment variable."""
    if variable is None:
        return value
    if not os.environ.get(variable):
        if re.fullmatch("[A-Z_][A-Z0-9_]*", variable):
            raise InputError(f"the environment variable {variable}, which the config names, is not set")
        # It may be the secret itself, typed under the wrong key.
        raise InputError("password_env or secret_env must be the name of an environment variable that is set")
    return os.environ[variable]


def _path(base: Path, text: object) -> Path:
    if not isinstance(text, str | Path):
        raise TypeError("Expected a path")
    return (base / os.path.expanduser(text)).absolute()  # noqa: PTH111 (pathlib's raises on a file named ~x)


def _read_table(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MOST_CONFIG_BYTES:
            raise InputError(f"{path}: larger than {MOST_CONFIG_BYTES // 10**6} MB, so not a config file")
        return tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        hint = "; put text with backslashes in 'single quotes'" if re.search(r"hex value|'\\'", str(error)) else ""
        hint += "; the file holds no-break spaces, as text copied from the web may" if "\xa0" in text else ""
        raise InputError(f"{path}: not valid TOML: {error}{hint}") from None
    except ValueError:  # Python refuses to convert it
        raise InputError(f"{path}: holds a number with thousands of digits") from None


def _refuse_unknown_keys(value: object, kind: msgspec.inspect.Type, where: str) -> None:
    match kind, value:
        case msgspec.inspect.UnionType(types=options), _:
            for option in options:
                _refuse_unknown_keys(value, option, where)
        case msgspec.inspect.ListType(item_type=item_kind), list(items):
            for item in items:
                _refuse_unknown_keys(item, item_kind, where)
        case msgspec.inspect.DictType(value_type=item_kind), dict(table):
            for key, item in table.items():
                _refuse_unknown_keys(item, item_kind, f"{where}{key}.")
        case msgspec.inspect.StructType(fields=fields), dict(table):
            known = {entry.name: entry.type for entry in fields}
            for key, item in table.items():
                if key not in known:
                    close = difflib.get_close_matches(key.lower(), known, n=1)
                    advice = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
                    raise InputError(f"{where}{key} is not a setting; {advice}")
                _refuse_unknown_keys(item, known[key], f"{where}{key}.")


def _name_the_key(message: str, table: dict[str, Any]) -> str:
    problem, _, path = message.partition(" - at `$.")
    if problem.startswith("Invalid enum value"):  # name the choices, not the value
        problem = f"Expected one of {', '.join(_choices(path.rstrip('`').rpartition('.')[2]))}"
    if path.startswith("cameras[...]"):  # msgspec leaves out the keys of a table, so find the camera at fault
        for name, camera in table["cameras"].items():
            try:
                msgspec.convert(camera, Camera)
            except msgspec.ValidationError:
                path = path.replace("[...]", f".{name}", 1)
                break
    return f"{path.rstrip('`')}: {problem}" if path else problem


def _choices(key: str) -> tuple[str, ...]:
    kinds = {
        entry.name: entry.type for section in Section.__subclasses__() for entry in msgspec.structs.fields(section)
    }
    return get_args(BuiltInEmbedding if key.startswith("embeddings") else kinds[key])
