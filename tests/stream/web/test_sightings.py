import csv
import io
import json
import random

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stream.core.events import Event, seconds, timestamp
from stream.storage import timeline
from stream.web.routes import events


def test_pages_hold_each_matching_sighting_once_newest_first(site):
    chance, rows = random.Random(0), []
    with site.store.database.transaction():
        for _ in range(80):  # with many equal times, and stored out of order
            person, camera = chance.choice([None, *site.ids[:2]]), chance.choice(["door", "a/#"])
            rows.append((person, site.see(person, camera, chance.randrange(-3, 12) * 0.001)))
    moments = st.none() | st.integers(-4, 13).map(lambda number: timestamp(number * 0.001))

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.sampled_from([None, 1, site.ids[2]]), st.booleans(), st.sampled_from([None, "a/#"]), moments, moments)
    def check(person_id, unnamed, camera, since, until):
        query = {"person_id": person_id, "unnamed": unnamed, "camera": camera, "since": since, "until": until}
        query = {key: value for key, value in query.items() if value is not None} | {"limit": 7}
        found = (page := site.get("sightings", **query))["items"]
        while page["next"]:
            page = site.get("sightings", **query, cursor=page["next"])
            found += page["items"]
        expected = [
            (seconds(event.start), event.id)
            for person, event in rows
            if person_id in (None, person) and not (unnamed and person) and camera in (None, event.camera)
            if (since or "0") <= event.start < (until or "9")
        ]
        assert [each["id"] for each in found] == [key for _, key in sorted(expected, reverse=True)]

    check()


def test_no_filter_makes_sqlite_sort_or_scan_the_sightings(site):
    statements, database = [], site.store.database
    database.connection.set_trace_callback(statements.append)
    for whom in ({}, {"person_id": 1}, {"unnamed": True}):
        for camera in (None, "door"):
            timeline.Timeline(database).page(timeline.Filter(**whom, camera=camera, since=1, until=9), 50, (5, 5))
    database.connection.set_trace_callback(None)
    assert len(statements) == 6
    for statement in statements:
        plan = " ".join(row[3] for row in database.execute(f"EXPLAIN QUERY PLAN {statement}"))
        assert "start>? AND start<?" in plan and "SCAN" not in plan and "B-TREE" not in plan, plan


def test_a_review_reaches_the_camera_and_can_be_undone(site, material):
    path, (first, second) = f"/api/sightings/{site.see(1).id}/review", material.enrolled[:2]
    reviews = [(1, first, "confirmed"), (site.ids[1], second, "corrected"), (None, None, "rejected")]
    for person_id, person, review in reviews:
        revision = site.store.database.revision
        answer = site.api.put(path, json={"person_id": person_id}).json()
        assert (answer["person"], answer["named"], answer["review"]) == (person, first, review)
        [taught] = site.store.cameras.memory("door", site.fingerprint)
        assert (taught.person, taught.not_person) == (person_id, None if person_id == 1 else 1)
        assert site.store.database.revision > revision
    undone = site.api.delete(path).json()
    assert (undone["person"], undone["review"]) == (first, None)
    assert site.api.delete(path).json() == undone
    actions = [each["action"] for each in site.get("audit", limit=4)["items"]]
    assert actions == ["review undone", "rejected", "corrected", "confirmed"]


def test_impossible_reviews_change_nothing(site):
    named, stranger, before = site.see(1), site.see(), site.get("sightings")
    for sighting_id, body, status in [
        (named.id, {"person_id": 99}, 404),
        (named.id, {}, 422),
        (named.id, {"person_id": True}, 422),
        (stranger.id, {"person_id": None}, 422),
        ("none", {"person_id": 1}, 404),
    ]:
        assert site.api.put(f"/api/sightings/{sighting_id}/review", json=body).status_code == status
    assert site.get("sightings") == before


def test_a_stranger_is_enrolled_from_a_sighting_unless_the_face_is_tiny(serve, shot):
    site = serve()
    tiny, good = site.see(crop=shot, width=20), site.see(crop=shot)
    refused = site.api.post(f"/api/sightings/{tiny.id}/enrolment", json={"name": "Ada"})
    assert "20 px wide" in refused.json()["detail"] and site.get("people") == []
    assert site.api.post(f"/api/sightings/{good.id}/enrolment", json={"name": "Ada"}).json()["person"] == "Ada"
    assert [person["photos"] for person in site.get("people")] == [1]


def test_an_expired_picture_leaves_the_sighting(site, shot):
    path = f"sightings/{site.see(1, crop=shot).id}"
    assert site.get(path)["has_picture"] and site.api.get(f"/api/{path}/picture").content == shot
    site.store.database.execute("DELETE FROM faces")
    assert not site.get(path)["has_picture"] and site.api.get(f"/api/{path}/picture").status_code == 404


def test_csv_holds_every_match_and_no_formula(site, awkward_names, monkeypatch):
    monkeypatch.setattr(timeline, "EXPORT_PAGE", 3)
    for number, name in zip(site.ids, awkward_names, strict=True):
        site.store.people.rename(number, name)
        site.see(number, '@Tür, "2"')
    site.see(camera="other")
    reply = site.api.get("/api/sightings.csv", params={"camera": '@Tür, "2"'})
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    assert [row["person"] for row in rows] == ["a/#", "../x", "'=1+1", "<img src=x onerror=alert(1)>"]
    assert all(row["named"] == row["person"] and row["camera"] == '\'@Tür, "2"' for row in rows)


def messages(reply):
    fields = {}
    for line in reply.iter_lines():
        if line:
            fields.update([line.split(": ", 1)])
        else:
            yield fields
            fields = {}


def test_the_stream_follows_the_store_and_resumes_where_it_left(site, monkeypatch):
    monkeypatch.setattr(events, "BATCH", 2)
    site.see(1)
    with site.api.stream("GET", "/api/events") as reply:
        stream, new = messages(reply), site.see(1)
        assert next(stream)["id"] == "1"
        assert next(stream) == {"event": "sighting", "id": "2", "data": new.json().decode()}
    missed = [site.see().id for _ in range(5)]
    with site.api.stream("GET", "/api/events", headers={"Last-Event-ID": "2"}) as reply:
        next(stream := messages(reply))
        assert [json.loads(next(stream)["data"])["id"] for _ in missed] == missed


def test_a_running_pipeline_adds_early_names_and_doubles_no_sighting(live):
    with live.api.stream("GET", "/api/events") as reply:
        next(stream := messages(reply))
        early = Event(
            type="identified", id="a", camera="door", track="1", person="Ada", score=1, frame=0, box=(0, 0, 1, 1),
            start="", end="",
        )  # fmt: skip
        live.monitor.publish(early)
        assert next(stream) == {"event": "identified", "data": early.json().decode()}
        for number in "12":
            live.monitor.publish(live.see(1))
            assert next(stream)["id"] == number


def test_signing_out_ends_the_stream(site):
    site.visitor.post("/api/session", headers=site.bearer)
    with site.visitor.stream("GET", "/api/events", timeout=10) as reply:
        next(stream := messages(reply))
        site.visitor.delete("/api/session")
        assert list(stream) == []
