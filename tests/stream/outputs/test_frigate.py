"""Sub-labels, on a real broker and a mock of Frigate's HTTP API."""

import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stream.core.events import seconds
from stream.core.health import Health
from stream.core.settings import Frigate, Mqtt
from stream.outputs.broker import Broker
from stream.outputs.frigate import FrigateOutput


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"cameras": {"front": {"detect": {"width": 1280, "height": 720, "fps": 5}}}})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/login" and body == {"user": "me", "password": "pass"}:
            self.send_response(200)
            self.send_header("Set-Cookie", "frigate_token=abc; HttpOnly")
            self.end_headers()
        elif self.answer({"success": True}):
            self.server.posts.append((self.path, body))

    def answer(self, body):
        is_known = self.headers["Cookie"] == "frigate_token=abc"
        self.send_response(200 if is_known else 401)
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
        return is_known

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("others", "is_labelled"),
    [
        ([], True),
        ([{"box": [600, 0, 800, 400]}, {"label": "dog"}, {"camera": "back"}], True),
        ([{"box": [10, 5, 90, 300]}], False),
    ],
    ids=["alone", "with others elsewhere", "two who fit"],
)
def test_a_name_goes_only_to_the_one_person_who_can_have_the_face(site, broker, until, others, is_labelled):
    mqtt, event = Mqtt(host="127.0.0.1", port=broker.port), site.event("Ada", kind="identified")
    site.monitor.cameras = {"door": Health(width=640, height=360)}
    now = seconds(event.start)
    person = {
        "id": "1.5-a",
        "camera": "front",
        "label": "person",
        "box": [0, 0, 100, 300],
        "frame_time": now,
        "start_time": now,
        "end_time": now + 1,
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server, closing(Broker(mqtt)) as publisher:
        server.posts = []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        settings = Frigate(
            url=f"http://127.0.0.1:{server.server_port}", username="me", password="pass", cameras={"door": "front"}
        )
        with closing(FrigateOutput(settings, mqtt, site.monitor)) as output:
            output.refresh(site.store)
            for state in [*(person | {"id": str(n)} | other for n, other in enumerate(others)), "junk", person]:
                publisher.publish("frigate/events", json.dumps({"type": "new", "before": {}, "after": state}).encode())
            until(lambda: output.refresh(site.store) or "1.5-a" in output._people)
            output.send(event), output.send(event)
        until(lambda: server.posts or not is_labelled)
        server.shutdown()
    assert server.posts == [("/api/events/1.5-a/sub_label", {"subLabel": "Ada", "subLabelScore": 0.9})] * is_labelled
