import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from recognizer.photos import as_jpeg, read_photo
from stream.api import Farface
from stream.storage.people import People

BLANK = ("wall.jpg", as_jpeg(np.full((200, 200, 3), 128, np.uint8)))


def test_good_photos_are_enrolled_and_each_refusal_has_its_reason(serve, photos):
    site = serve()
    result = site.enroll(" Zoe\u0308 ", photos[0][0], BLANK, ("notes.txt", b"hello"), photos[0][0]).json()
    assert (result["person"]["name"], result["added"], result["duplicates"]) == ("Zoë", 1, 1)
    assert result["refused"][0] == {"file": "wall.jpg", "reason": "no face found"}
    assert "not a photo" in result["refused"][1]["reason"]
    assert site.get("people") == [result["person"]]
    assert read_photo(site.api.get("/api/people/1/photos/1").content).size
    assert site.api.get("/api/people/1/photos/2").status_code == 404


def test_nobody_is_added_when_every_photo_is_refused(serve):
    site = serve()
    reply = site.enroll("Ada", BLANK)
    assert (reply.status_code, reply.json()) == (422, {"detail": "nobody could be enrolled: wall.jpg: no face found"})
    assert site.get("people") == []


def test_identify_agrees_with_the_python_api_and_follows_a_rename(site, photos):
    site.api.post("/api/identify", files={"photo": photos[1][0].read_bytes()}).raise_for_status()
    site.api.patch(f"/api/people/{site.ids[1]}", json={"name": "Ada"}).raise_for_status()
    [found] = site.api.post("/api/identify", files={"photo": photos[1][0].read_bytes()}).json()
    with Farface(settings=site.settings) as farface:
        [match] = farface.identify(photos[1][0])
    assert (found["person"], found["score"], tuple(found["box"])) == ("Ada", match.score, match.box)


def test_a_name_cannot_be_taken_twice(site, material):
    reply = site.api.patch("/api/people/1", json={"name": material.enrolled[1]})
    assert reply.status_code == 422 and "already enrolled" in reply.json()["detail"]


def test_forgetting_erases_pictures_and_the_name_but_leaves_a_record(site):
    site.api.patch("/api/people/1", json={"name": "Ada Lovelace"})
    sighting = site.see(1)
    assert site.api.delete("/api/people/1").status_code == 204
    for path in ("people/1", "people/1/photos/1", f"sightings/{sighting.id}", f"sightings/{sighting.id}/picture"):
        assert site.api.get(f"/api/{path}").status_code == 404
    latest = [(each["action"], each["person_id"], each["person"]) for each in site.get("audit", limit=2)["items"]]
    assert latest == [("erased", 1, None), ("renamed", 1, None)]
    assert b"Lovelace" not in site.api.get("/api/audit").content


def test_erasing_a_wrong_photo_ends_the_wrong_name_and_a_repeat_erases_no_other(serve, photos):
    site, wrong = serve(), photos[1][0]
    site.enroll("Ada", wrong, *photos[0][:2]).raise_for_status()
    second = site.api.get("/api/people/1/photos/2").content

    def name():
        return site.api.post("/api/identify", files={"photo": wrong.read_bytes()}).json()[0]["person"]

    def erase(number, of):
        return site.api.delete(f"/api/people/1/photos/{number}", params={"of": of}).status_code

    assert name() == "Ada"
    assert [erase(4, of=3), erase(1, of=3), erase(1, of=3)] == [404, 204, 422]
    assert name() is None
    assert site.api.get("/api/people/1/photos/1").content == second
    assert [erase(2, of=2), erase(1, of=1)] == [204, 422]
    assert site.get("people/1")["photos"] == 1


def test_the_record_is_paged_without_gaps(site):
    whole, first = site.get("audit"), site.get("audit", limit=5)
    assert whole["next"] is None and len(whole["items"]) > 5
    assert first["items"] + site.get("audit", cursor=first["next"])["items"] == whole["items"]


def test_names_never_become_paths(serve, photos, awkward_names):
    site = serve()
    for name, theirs in zip(awkward_names, photos, strict=True):
        assert site.enroll(name, (name, theirs[0].read_bytes())).json()["person"]["name"] == name
    left = {path.name for path in site.settings.data.parent.rglob("*")}
    assert {name for name in left if not name.startswith("farface.sqlite")} == {"data", "console.token"}


def test_requests_that_wait_for_the_models_do_not_hold_up_the_timeline(site, monkeypatch, until):
    release, waiting, submit = threading.Event(), [], ThreadPoolExecutor.submit
    monkeypatch.setattr(Farface, "identify", lambda *_: release.wait(60) and [])
    with ThreadPoolExecutor(45) as clients:  # more than the server has threads
        monkeypatch.setattr(ThreadPoolExecutor, "submit", lambda *given: waiting.append(1) or submit(*given))
        replies = [submit(clients, site.api.post, "/api/identify", files={"photo": b"x"}) for _ in range(45)]
        until(lambda: len(waiting) == 45)
        assert site.get("sightings")["items"] == []
        assert not any(reply.done() for reply in replies)
        release.set()
    assert {reply.result().status_code for reply in replies} == {200}


def test_a_failing_database_is_reported(site, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(People, "rename", full)
    reply = site.api.patch("/api/people/1", json={"name": "Ada"})
    assert reply.status_code == 503 and "disk is full" in reply.json()["detail"]
