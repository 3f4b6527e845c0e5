"""Events over MQTT, and retained messages that are kept equal to who is enrolled and how the cameras are doing."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from stream.core.events import Event
from stream.core.settings import Mqtt, secret
from stream.outputs.broker import Broker
from stream.outputs.delivery import Undelivered
from stream.outputs.home_assistant import Topics
from stream.outputs.monitor import Monitor
from stream.storage import Store


class LastSeen(msgspec.Struct):
    time: str
    camera: str
    score: float


class MqttOutput:
    key = label = "mqtt"

    def __init__(self, settings: Mqtt, monitor: Monitor, configured_cameras: Iterable[str] = ()) -> None:
        secret(settings.password, settings.password_env)  # an unset variable stops the run at its start
        self._settings, self._monitor, self._topics = settings, monitor, Topics(settings)
        # A run on a file must not remove the configured cameras' sensors.
        self._idle = {unicodedata.normalize("NFC", name): "stopped" for name in configured_cameras}
        self._broker: Broker | None = None
        self._held: dict[str, bytes] = {}  # what the broker retains
        self._people: dict[str, str] = {}  # topics, by name
        self._shown: tuple[int, dict[str, str]] | None = None

    def refresh(self, store: Store) -> None:
        if self._broker is None or not self._broker.is_connected:
            self._connect()
        cameras = self._idle | {name: health.state for name, health in self._monitor.cameras.items()}
        if (state := (store.database.revision, cameras)) == self._shown:
            return
        people = store.people.all()
        self._people = {person.name: self._topics.person(person) for person in people}
        wanted = dict([*map(self._topics.person_sensor, people), *map(self._topics.camera_sensor, cameras)])
        wanted |= {self._topics.camera(name): msgspec.json.encode({"state": cameras[name]}) for name in cameras}
        # Asking the broker what it holds finds those who were forgotten while we, or it, were away.
        for topic in self._held.keys() - wanted.keys() - set(self._people.values()):
            self._retain(topic, b"")
        for topic, payload in wanted.items():
            if self._held.get(topic) != payload:
                self._retain(topic, payload)
        self._shown = state

    def send(self, event: Event) -> None:
        assert self._broker
        topic = self._people.get(event.person or "")
        if topic and event.end >= self._last_seen(topic):  # sightings from an outage must not turn the clock back
            self._retain(topic, msgspec.json.encode(LastSeen(event.end, event.camera, event.score)))
        self._broker.publish(self._topics.event(event), event.json())

    def close(self) -> None:
        if self._broker and self._broker.is_connected:
            with suppress(Undelivered):
                self._broker.publish(self._topics.status, b"offline", retain=True)
        if self._broker:
            self._broker.close()

    def _connect(self) -> None:
        self.close()
        self._broker = self._shown = None
        broker = Broker(self._settings, last_will=(self._topics.status, b"offline"))
        self._held = broker.retained(self._topics.retained)
        broker.publish(self._topics.status, b"online", retain=True)
        self._broker = broker

    def _retain(self, topic: str, payload: bytes) -> None:
        assert self._broker
        self._broker.publish(topic, payload, retain=True)
        if payload:
            self._held[topic] = payload
        else:
            del self._held[topic]

    def _last_seen(self, topic: str) -> str:
        try:
            return msgspec.json.decode(self._held.get(topic, b""), type=LastSeen).time
        except msgspec.DecodeError:
            return ""
