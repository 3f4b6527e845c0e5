import re
from pathlib import Path

import msgspec
import pytest

from recognizer.errors import InputError
from stream.core.addresses import without_login
from stream.core.settings import Section, load_settings, secret

ROOT = Path(__file__).parents[3]
EXAMPLES = ["camera", "chokepoint-replay", "edge-box", "two-hosts"]


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, **overrides):
        (tmp_path / "farface.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(tmp_path / "farface.toml", **overrides)

    return write_and_load


@pytest.mark.parametrize("name", sorted({*EXAMPLES, *(path.stem for path in ROOT.glob("configs/*.toml"))}))
def test_each_example_loads_however_it_was_saved(load, name):
    text = (ROOT / f"configs/{name}.toml").read_text("utf-8")
    clean = load(text)
    assert clean != load("")
    assert load("\ufeff" + text) == load(text.replace("\n", "\r\n")) == load(text.rstrip()) == clean


@pytest.mark.parametrize("page", ["configuration", "events"])
def test_the_manuals_examples_load(load, page):
    examples = re.findall(r"```toml\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.S)
    assert examples
    assert all(load(example) != load("") for example in examples)


def test_the_manual_has_every_key():
    manual = (ROOT / "docs/configuration.md").read_text("utf-8")
    keys = {entry.name for section in Section.__subclasses__() for entry in msgspec.structs.fields(section)}
    assert {key for key in keys if not re.search(rf"^\| `{key}`|^## `\[+{key}", manual, re.M)} == set()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("profil = 'classic'", "profil is not a setting; did you mean profile?"),
        ("[MQTT]", "did you mean mqtt?"),
        ("[cameras.door]\nsorce = 'x'", "cameras.door.sorce is not a setting; did you mean source?"),
        ("[retention]\nzzz = 1", "the keys here are days, stranger_days, megabytes"),
        ("[retention]\ndays = '30'", "retention.days: Expected `float`, got `str`"),
        ("[retention]\ndays = 0", "retention.days: Expected `float` > 0"),
        ("[retention]\ndays = nan", "retention.days"),
        ("adapt = 'yes'", "adapt: Expected `bool`"),
        ("data = 3", "data: Expected a path"),
        ("profile = 'fast'", "profile: Expected one of neural, classic"),
        ("cameras.a.source = 'x'\ncameras.b = {source = 'y', fps = 'z'}", "cameras.b.fps: Expected `float`"),
        ("cameras.a = {source = 'x', zones = [[[0, 0], [640, 0], [1, 1]]]}", "cameras.a.zones[0][1][0]"),
        ("[cameras.door]", "cameras.door: Object missing required field `source`"),
        ("cameras.''.source = 'x'", "cameras: a name needs"),
        ("mqtt = {host = 'h', port = 70000}", "mqtt.port"),
        ("mqtt = {host = 'h:1883'}", "mqtt: host must be"),
        ("mqtt = {host = 'h', topic = 'a/#'}", "mqtt: topic must be"),
        ("webhooks = [{url = 'http://h'}, {url = 'http://h'}]", "the same url"),
        ('data = "C:\\Users"', "'single quotes'"),
        ("adapt =\xa0true", "no-break spaces"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 1_000_001, "larger than 1 MB"),
        ("data = 'é'".encode("cp1252"), "save it as UTF-8"),
        ("retention.days = " + "9" * 5000, "thousands of digits"),
        ("retention.days = 0x" + "f" * 5000, "retention.days"),
        ("profile = 0x" + "f" * 5000, "profile"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_is_named_in_one_line(load, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        load(text)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "cameras.door = {source = 'x', password = 4711}",
        "cameras.door = {source = 'x', pasword = 'a4711'}",
        "cameras.door = {source = 'x', transport = 'rtsp://u:4711@h'}",
        "cameras.door = 'rtsp://u:4711@h'",
        "[cameras.door]\npassword = a4711",
        "mqtt = {host = 'mqtt://u:4711@h'}",
        "mqtt = {host = 'h', password = '4711'}",
        "webhooks = [{url = 'https://u:4711/x@h'}, {url = 'https://u:a4711/x@h'}]",
        "webhooks = [{url = 'ftp://h/4711'}]",
        "webhooks = ['https://h/4711']",
    ],
)
def test_a_secret_in_the_wrong_form_is_not_echoed(load, text, tmp_path):
    with pytest.raises(InputError) as refusal:
        load(text)
    assert "4711" not in str(refusal.value).replace(str(tmp_path), "")


def test_a_secret_is_shown_neither_by_repr_nor_when_taken_for_a_variable(load):
    settings = load("mqtt = {host = 'h', username = 'u', password = '4711'}\nwebhooks = [{url = 'http://h/4711'}]")
    assert "4711" not in repr([settings, settings.mqtt, settings.webhooks])
    with pytest.raises(InputError) as refusal:
        secret(None, "pass4711")
    assert "4711" not in str(refusal.value)


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:p@ss/w#rd@192.0.2.1:554/live", "rtsp://192.0.2.1:554"),
        ("rtsp://admin:123/x@cam/live", "rtsp://cam"),
        ("http://cam/video?user=a&pwd=x@secret", "http://cam"),
        ("http://192.0.2.1:81/video?pwd=x@secret", "http://192.0.2.1:81"),
    ],
)
def test_an_address_is_shown_without_its_login(address, shown):
    assert without_login(address) == shown


def test_options_beat_the_environment_which_beats_the_file(load, tmp_path, monkeypatch):
    monkeypatch.delenv("FARFACE_DATA", raising=False)
    settings = load("data = 'here'\ncameras.a.source = '~clip.mp4'")
    assert (settings.data, settings.cameras["a"].source) == (tmp_path / "here", str(tmp_path / "~clip.mp4"))
    monkeypatch.setenv("FARFACE_DATA", "/environment")
    assert load("data = 'here'").data == Path("/environment")
    assert load("data = 'here'", data="/option").data == Path("/option")
