"""Events over MQTT, and retained messages that are kept equal to who is enrolled and how the cameras are doing."""

import logging
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from stream.core.events import Event
from stream.core.settings import Mqtt, secret
from stream.outputs.broker import Broker
from stream.outputs.delivery import Refused, Undelivered
from stream.outputs.home_assistant import Topics
from stream.outputs.monitor import Monitor
from stream.storage import Store

log = logging.getLogger(__name__)


class LastSeen(msgspec.Struct):
    time: str
    camera: str
    score: float


class MqttOutput:
    key = label = "mqtt"

    def __init__(
        self, settings: Mqtt, monitor: Monitor, configured_cameras: Iterable[str] = (), client_id: str = ""
    ) -> None:
        secret(settings.password, settings.password_env)  # an unset variable stops the run at its start
        self._settings, self._monitor, self._topics = settings, monitor, Topics(settings)
        # A run on a file must not remove the configured cameras' sensors.
        self._idle = {unicodedata.normalize("NFC", name): "stopped" for name in configured_cameras}
        self.pictures, self._client_id = settings.pictures, client_id
        self._broker: Broker | None = None
        self._is_shown_offline = self._was_refused = False
        self._held: dict[str, bytes] = {}  # what the broker retains
        self._people: dict[str, str] = {}  # topics, by name
        self._shown: tuple[int, dict[str, str]] | None = None

    def refresh(self, store: Store) -> None:
        if self._broker is None or not self._broker.is_connected:
            self._connect(store)
        assert self._broker
        if self._is_shown_offline:  # by the will of another connection
            self._is_shown_offline = False
            self._broker.publish(self._topics.status, b"online", retain=True)
        cameras = self._idle | {name: health.state for name, health in self._monitor.cameras.items()}
        if (state := (store.database.revision, cameras)) == self._shown:
            return
        people = store.people.all()
        self._people = {person.name: self._topics.person(person) for person in people}
        entities = [*map(self._topics.person_entities, people), *map(self._topics.camera_entities, cameras)]
        wanted = {topic: config for each in entities for topic, config in each.items()}
        wanted |= {self._topics.camera(name): msgspec.json.encode({"state": cameras[name]}) for name in cameras}
        self._remember(store, self._held.keys() | wanted.keys() | set(self._people.values()))
        # An entity goes before its state does, or Home Assistant would read an empty one.
        stale = self._held.keys() - wanted.keys() - set(self._people.values())
        for topic in sorted(stale, key=lambda topic: not self._topics.is_discovery(topic)):
            self._retain(topic, b"")
        for topic, payload in wanted.items():
            if self._held.get(topic) != payload:
                self._retain(topic, payload)
        self._remember(store, self._held.keys() | set(self._people.values()))
        self._shown = state

    def send(self, event: Event, picture: bytes | None = None) -> None:
        assert self._broker
        topic = self._people.get(event.person or "")
        if topic and event.end >= self._last_seen(topic):  # sightings from an outage must not turn the clock back
            self._retain(topic, msgspec.json.encode(LastSeen(event.end, event.camera, event.score)))
        if event.type != "sighting":
            if picture:  # first, for the automation that the event sets off
                self._broker.publish(self._topics.picture(event.camera), picture)
            visit = msgspec.to_builtins(event) | {"event_type": event.type}
            self._broker.publish(self._topics.visit(event.camera), msgspec.json.encode(visit))
        self._broker.publish(self._topics.event(event), event.json())

    def close(self) -> None:
        if self._broker and self._broker.is_connected:
            with suppress(Undelivered):
                self._broker.publish(self._topics.status, b"offline", retain=True)
        if self._broker:
            self._broker.close()

    def _connect(self, store: Store) -> None:
        self.close()
        self._broker = self._shown = None
        broker = Broker(self._settings, (self._topics.status, b"offline"), self._client_id)
        # What the broker holds shows who was forgotten while we, or it, were away. Our own list does where it will not.
        self._held = dict.fromkeys(store.cursors.retained(), b"?")
        try:
            for pattern in self._topics.retained:
                with suppress(Refused):
                    self._held |= broker.retained(pattern)
            broker.publish(self._topics.status, b"online", retain=True)
            broker.on_message = lambda _, status: setattr(self, "_is_shown_offline", status != b"online")
            with suppress(Refused):
                broker.subscribe(self._topics.status)
        except Undelivered:
            broker.close()
            raise
        self._broker = broker

    def _retain(self, topic: str, payload: bytes) -> None:
        assert self._broker
        try:
            self._broker.publish(topic, payload, retain=True)
        except Refused as refusal:
            if not self._topics.is_discovery(topic):
                raise
            if not self._was_refused:
                log.warning("mqtt: %s, so Home Assistant will lack entities; events go on", refusal)
            self._was_refused = True
        if payload:
            self._held[topic] = payload
        else:
            del self._held[topic]

    def _remember(self, store: Store, topics: set[str]) -> None:
        if topics != set(store.cursors.retained()):
            with suppress(sqlite3.OperationalError):  # a full disk must not hold up events
                store.cursors.set_retained(topics)

    def _last_seen(self, topic: str) -> str:
        try:
            return msgspec.json.decode(self._held.get(topic, b""), type=LastSeen).time
        except msgspec.DecodeError:
            return ""
