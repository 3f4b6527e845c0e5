"""The MQTT topics, and the discovery messages that make sensors of them in Home Assistant.

A person's name is in no topic and no template: only in the `name` field, which Home Assistant takes as text.
"""

import hashlib
from urllib.parse import quote

import msgspec

from stream.core.events import Event
from stream.core.settings import Mqtt
from stream.storage.people import Person


class Topics:
    def __init__(self, settings: Mqtt) -> None:
        self._root, self._node = settings.topic, f"farface_{_digest(settings.topic)}"
        self._discovery = f"{settings.discovery_prefix}/sensor/{self._node}"
        self.status = f"{self._root}/status"
        self.retained = [f"{self._root}/people/+", f"{self._root}/cameras/+", f"{self._discovery}/+/config"]
        self.probes = [f"{self._root}/doctor", f"{self._discovery}/doctor"]  # to try the access rules; nobody listens

    def event(self, event: Event) -> str:
        return f"{self._root}/{event.type}/{quote(event.camera, safe='')}"

    def person(self, person: Person) -> str:
        # With the time of enrolment, since a new or restored data folder gives the same number to someone else.
        return f"{self._root}/people/{_digest(f'{person.id} {person.created}')}"

    def camera(self, name: str) -> str:
        return f"{self._root}/cameras/{quote(name, safe='')}"

    def person_sensor(self, person: Person) -> tuple[str, bytes]:
        """When the person was last seen, with the camera and the score as attributes."""
        return self._sensor(person.name, self.person(person), "time", device_class="timestamp", icon="mdi:account")

    def camera_sensor(self, name: str) -> tuple[str, bytes]:
        return self._sensor(f"{name} camera", self.camera(name), "state", entity_category="diagnostic", icon="mdi:cctv")

    def _sensor(self, name: str, topic: str, field: str, **more: str) -> tuple[str, bytes]:
        sensor = {
            "name": name,
            "unique_id": f"{self._node}_{_digest(topic)}",
            "state_topic": topic,
            "value_template": f"{{{{ value_json.{field} }}}}",
            "json_attributes_topic": topic,
            "availability_topic": self.status,
            "device": {"identifiers": [self._node], "name": self._root, "model": "farface"},
            "origin": {"name": "farface"},
        }
        return f"{self._discovery}/{_digest(topic)}/config", msgspec.json.encode(sensor | more)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
