"""Writing our names to Frigate's people as their sub-labels. Its MQTT events say who is where."""

import time
from collections import OrderedDict, deque
from dataclasses import dataclass
from urllib.parse import quote

import msgspec

from stream.core.events import Event, seconds
from stream.core.settings import Frigate, Mqtt, secret
from stream.outputs.broker import Broker
from stream.outputs.delivery import Undelivered
from stream.outputs.monitor import Monitor
from stream.outputs.web_server import Answer, WebServer
from stream.storage import Store

MOST_PEOPLE = 256
MOST_BOXES = 32  # of each
SLACK_SECONDS = 2  # between the two programs' clocks and streams
MARGIN = 0.15  # of a person's box, by which a face may lie outside it
LONGEST_LABEL = 100  # characters that Frigate takes


class Tracked(msgspec.Struct):
    id: str
    camera: str
    label: str
    frame_time: float
    start_time: float
    box: tuple[float, float, float, float]  # left, top, right and bottom, in the pixels of its detect stream
    end_time: float | None = None


class Change(msgspec.Struct):
    after: Tracked


class Detect(msgspec.Struct):
    width: int
    height: int


class CameraConfig(msgspec.Struct):
    detect: Detect


class Config(msgspec.Struct):
    cameras: dict[str, CameraConfig]


@dataclass
class Person:
    states: deque[Tracked]
    label: str | None = None


class FrigateOutput:
    key = label = "frigate"
    pictures = False

    def __init__(self, settings: Frigate, mqtt: Mqtt, monitor: Monitor) -> None:
        self._settings, self._mqtt, self._monitor, self._server = settings, mqtt, monitor, WebServer(settings.url)
        self._password = secret(settings.password, settings.password_env)
        self._broker: Broker | None = None
        self._heard: deque[Tracked] = deque(maxlen=MOST_PEOPLE * 4)  # filled by the broker's thread
        self._people: OrderedDict[str, Person] = OrderedDict()
        self._cookie: dict[str, str] = {}
        self._config: Config | None = None

    def refresh(self, store: Store) -> None:
        if self._broker is None or not self._broker.is_connected:
            self.close()
            self._broker, self._config = Broker(self._mqtt), None
            self._broker.on_message = self._hear
            try:
                self._broker.subscribe(f"{self._settings.topic}/events")
            except Undelivered:
                self.close()
                raise
        self._config = self._config or self.read_config()
        while self._heard:
            state = self._heard.popleft()
            self._people.setdefault(state.id, Person(deque(maxlen=MOST_BOXES))).states.append(state)
            self._people.move_to_end(state.id)
            if len(self._people) > MOST_PEOPLE:
                self._people.popitem(last=False)

    def send(self, event: Event, picture: bytes | None = None) -> None:
        """Only where just one of Frigate's people can have this face: a label on another would be a wrong name."""
        matches = [key for key, person in self._people.items() if self._holds(person, event)] if event.person else []
        if len(matches) == 1 and event.person and self._people[matches[0]].label is None:
            body = {"subLabel": event.person[:LONGEST_LABEL], "subLabelScore": min(max(event.score, 0.01), 1)}
            status = self._call("POST", f"/api/events/{quote(matches[0], safe='')}/sub_label", body).status
            if status not in (200, 404):  # it drops an event that has no recording
                raise Undelivered(f"answered {status}")
            self._people[matches[0]].label = event.person if status == 200 else None

    def close(self) -> None:
        if self._broker:
            self._broker.close()
        self._broker = None

    def read_config(self) -> Config:
        answer = self._call("GET", "/api/config")
        try:
            return msgspec.json.decode(answer.body, type=Config)
        except msgspec.DecodeError:
            raise Undelivered(f"answered {answer.status}, and not with Frigate's config") from None

    def _hear(self, _: str, payload: bytes) -> None:
        try:
            state = msgspec.json.decode(payload, type=Change).after
        except msgspec.DecodeError:
            return
        if state.label == "person":
            self._heard.append(state)

    def _holds(self, person: Person, event: Event) -> bool:
        """Whether the face lies in the upper half of a place that the person had during the visit."""
        latest, ours = person.states[-1], self._monitor.cameras.get(event.camera)
        theirs = self._config.cameras.get(latest.camera) if self._config else None
        if latest.camera != self._settings.cameras.get(event.camera, event.camera) or not (
            theirs and ours and ours.width
        ):
            return False
        start, end = seconds(event.start) - SLACK_SECONDS, seconds(event.end) + SLACK_SECONDS
        if latest.start_time > end or (latest.end_time or time.time()) < start:
            return False
        x = (event.box[0] + event.box[2] / 2) / ours.width * theirs.detect.width
        y = (event.box[1] + event.box[3] / 2) / ours.height * theirs.detect.height
        before = [state for state in person.states if state.frame_time < start][-1:]  # it says nothing of a still one
        during = [state for state in person.states if start <= state.frame_time <= end]
        return any(
            abs(x - (left + right) / 2) <= (0.5 + MARGIN) * (right - left)
            and -MARGIN <= (y - top) / max(bottom - top, 1) <= 0.6
            for left, top, right, bottom in (state.box for state in before + during)
        )

    def _call(self, method: str, path: str, body: object = None) -> Answer:
        content = None if body is None else msgspec.json.encode(body)
        answer = self._server.request(method, path, content, self._cookie)
        if answer.status == 401 and self._settings.username:
            login = msgspec.json.encode({"user": self._settings.username, "password": self._password})
            if not (cookie := self._server.request("POST", "/api/login", login, {}).headers.get("set-cookie")):
                raise Undelivered("refuses the login")
            self._cookie = {"Cookie": cookie.partition(";")[0]}
            answer = self._server.request(method, path, content, self._cookie)
        return answer
