"""The MQTT topics, and the discovery messages that make entities of them in Home Assistant.

A person's name is in no topic and no template: only in the `name` field, which Home Assistant takes as text.
"""

import hashlib
from collections.abc import Mapping
from urllib.parse import quote

import msgspec

from stream.core.events import Event
from stream.core.settings import Mqtt
from stream.storage.people import Person

LATELY_SECONDS = 300
LATELY = f"{{{{ 'ON' if now().timestamp() - as_timestamp(value_json.time) < {LATELY_SECONDS} else 'OFF' }}}}"


class Topics:
    def __init__(self, settings: Mqtt) -> None:
        self._root, self._prefix, self._pictures = settings.topic, settings.discovery_prefix, settings.pictures
        self.node = f"farface_{_digest(settings.topic)}"
        self.status = f"{self._root}/status"
        self.retained = [f"{self._root}/people/+", f"{self._root}/cameras/+", f"{self._prefix}/+/{self.node}/+/config"]
        self.probes = [f"{self._root}/doctor", f"{self._prefix}/sensor/{self.node}/doctor"]  # to try the access rules

    def event(self, event: Event) -> str:
        return self._of_camera(event.type, event.camera)

    def visit(self, camera: str) -> str:
        """For Home Assistant's event entity."""
        return self._of_camera("visits", camera)

    def picture(self, camera: str) -> str:
        return self._of_camera("pictures", camera)

    def camera(self, name: str) -> str:
        return self._of_camera("cameras", name)

    def person(self, person: Person) -> str:
        # With the time of enrolment, since a new or restored data folder gives the same number to someone else.
        return f"{self._root}/people/{_digest(f'{person.id} {person.created}')}"

    def is_discovery(self, topic: str) -> bool:
        return topic.startswith(f"{self._prefix}/") and topic.endswith("/config")

    def person_entities(self, person: Person) -> dict[str, bytes]:
        """When they were last seen, where, and whether lately."""
        name, topic = person.name, self.person(person)
        when = _reading(topic, "time") | {"device_class": "timestamp", "icon": "mdi:account"}
        lately = {
            "state_topic": topic,
            "value_template": LATELY,
            "off_delay": LATELY_SECONDS,
            "device_class": "occupancy",
        }
        return (
            self._entity("sensor", name, topic, when)
            | self._entity(
                "sensor", f"{name} last place", f"{topic} place", _reading(topic, "camera") | {"icon": "mdi:map-marker"}
            )
            | self._entity("binary_sensor", f"{name} seen lately", f"{topic} lately", lately)
        )

    def camera_entities(self, name: str) -> dict[str, bytes]:
        state = _reading(self.camera(name), "state") | {"entity_category": "diagnostic", "icon": "mdi:cctv"}
        visits = {"state_topic": self.visit(name), "event_types": ["identified", "unknown"]}
        face = {"image_topic": self.picture(name), "content_type": "image/jpeg"}
        return (
            self._entity("sensor", f"{name} camera", self.camera(name), state)
            | self._entity("event", f"{name} visitor", self.visit(name), visits)
            | (self._entity("image", f"{name} face", self.picture(name), face) if self._pictures else {})
        )

    def _of_camera(self, kind: str, camera: str) -> str:
        return f"{self._root}/{kind}/{quote(camera, safe='')}"

    def _entity(self, kind: str, name: str, key: str, more: Mapping[str, object]) -> dict[str, bytes]:
        config = {
            "name": name,
            "unique_id": f"{self.node}_{_digest(key)}",
            "availability_topic": self.status,
            "device": {"identifiers": [self.node], "name": self._root, "model": "farface"},
            "origin": {"name": "farface"},
        }
        return {f"{self._prefix}/{kind}/{self.node}/{_digest(key)}/config": msgspec.json.encode({**config, **more})}


def _reading(topic: str, field: str) -> dict[str, str]:
    return {"state_topic": topic, "value_template": f"{{{{ value_json.{field} }}}}", "json_attributes_topic": topic}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
