import base64

from recognizer.adaptation.records import CameraUpdate, Summary
from stream.core.health import Health
from stream.outputs.monitor import View
from stream.tracking.findings import Picture

TRIANGLE = [[0, 0], [1, 0], [0.5, 1]]


def test_pictures_are_asked_for_only_by_watching(live):
    live.monitor.cameras = {"../a/#": Health(state="running", frames=7)}
    assert live.get("cameras")[0]["live"]["frames"] == 7
    assert live.monitor.watched() == []
    assert live.api.get("/api/cameras/view", params={"camera": "../a/#"}).status_code == 204
    assert live.monitor.watched() == ["../a/#"]
    live.monitor.show("../a/#", View(Picture(0.1, b"jpeg", 0.5, {1: (10, 20, 30, 40), 2: (0, 0, 2, 2)}), {1: "Ada"}))
    view = live.get("cameras/view", camera="../a/#")
    assert base64.b64decode(view["jpeg"]) == b"jpeg"
    assert view["faces"] == [{"person": "Ada", "box": [5, 10, 15, 20]}, {"person": None, "box": [0, 0, 1, 1]}]
    assert live.api.get("/api/cameras/view", params={"camera": "../a/#", "seen": view["time"]}).status_code == 204


def test_drawn_areas_replace_the_configured_ones_and_no_password_shows(serve):
    site = serve(cameras={"door": {"source": "rtsp://me:hunter2@127.0.0.1/", "zones": [TRIANGLE]}})
    [door] = site.get("cameras")
    assert (door["zones"], door["masks"]) == ([TRIANGLE], []) and "hunter2" not in str(door)

    def draw(camera, mask):
        return site.api.put("/api/cameras/areas", params={"camera": camera}, json={"zones": [], "masks": [mask]})

    refused = [
        draw("gate", TRIANGLE),
        draw("door", TRIANGLE[:2]),
        draw("door", [*TRIANGLE, [2, 0]]),
        draw("door", [[0, 0], [1, 1], [1, 1]]),
    ]
    assert [reply.status_code for reply in refused] == [404, 422, 422, 422]
    draw("door", TRIANGLE).raise_for_status()
    assert site.store.cameras.areas("door") == ([], [TRIANGLE])
    assert site.get("cameras")[0]["zones"] == []


def test_reset_drops_one_cameras_learning_and_keeps_its_sightings(site):
    for camera in ("door", "gate"):
        site.see(1, camera)
        site.store.cameras.save(camera, CameraUpdate([], Summary(weights=[(1, 0.5, 0.25)])))
    assert site.api.delete("/api/cameras/learnt", params={"camera": "door"}).status_code == 204
    door, gate = site.get("cameras")
    assert door["learnt"] is None and gate["learnt"]["weights"] == [[1, 0.5, 0.25]]
    assert len(site.get("sightings")["items"]) == 2


def test_a_configured_mask_outlasts_drawing_and_a_stale_drawing_is_refused(serve):
    site, other = (
        serve(cameras={"door": {"source": "x.mp4", "zones": [TRIANGLE], "masks": [TRIANGLE]}}),
        [[0, 0], [0, 1], [1, 1]],
    )
    query = {"camera": "door", "version": site.get("cameras")[0]["version"]}
    replies = [site.api.put("/api/cameras/areas", params=query, json={"zones": [], "masks": [other]}) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [200, 409]
    assert site.get("cameras")[0]["masks"] == [other, TRIANGLE]
    site.api.delete("/api/cameras/areas", params={"camera": "door"}).raise_for_status()
    assert site.get("cameras")[0]["zones"] == [TRIANGLE]


def test_an_added_cameras_password_is_never_shown_nor_sent_to_another_host(site):
    def put(**body):
        return site.api.put("/api/added-cameras", params={"camera": "gate"}, json=body)

    replies = [put(source="rtsp://127.0.0.1:1/a?pwd=hunter2", username="me", password="hunter2"), put(rotate=90)]
    assert "hunter2" not in str(
        [reply.raise_for_status().text for reply in replies] + site.get("added-cameras") + site.get("audit")["items"]
    )
    assert site.store.added_cameras.all()["gate"].password == "hunter2"
    assert "password again" in put(source="rtsp://127.0.0.2:1/a").text
    assert "needs an address" in put(source="/etc/passwd").text
