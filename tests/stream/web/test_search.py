import io
import zipfile

import pytest


@pytest.mark.parametrize("path", ["sightings.csv?person=X", "sightings?camera=a&camera=b", "people?name=Ada"])
def test_a_parameter_that_would_be_ignored_is_refused(site, path):
    reply = site.api.get(f"/api/{path}")
    assert reply.status_code == 422 and path.partition("?")[2].partition("=")[0] in reply.json()["detail"]


def test_a_face_is_found_exported_and_erased(serve, photos, shot):
    site = serve()
    theirs, other = site.see(crop=shot), site.see()
    photo = {"photo": photos[3][0].read_bytes()}
    found = site.api.post("/api/search", files=photo).json()
    assert (found["person"], [item["id"] for item in found["items"]]) == (None, [theirs.id])
    with zipfile.ZipFile(io.BytesIO(site.api.post("/api/search.zip", files=photo).content)) as archive:
        assert archive.read(f"sighting-{theirs.id}.jpg") == shot
    assert site.api.post("/api/search/erasure", json={"ids": [theirs.id]}).json() == {"sightings": 1}
    assert [item["id"] for item in site.get("sightings")["items"]] == [other.id]
    assert [item["action"] for item in site.get("audit")["items"]] == [
        "face erased",
        "exported",
        "searched",
        "searched",
    ]
    assert site.api.post("/api/search").status_code == 422


def test_enrolling_reports_earlier_sightings_and_can_name_them(serve, photos, shot):
    site = serve()
    theirs = site.see(crop=shot)
    assert site.enroll("Ada", photos[3][0]).json()["earlier"] == [theirs.id]
    assert site.api.post("/api/people/1/earlier").json() == {"sightings": 1}
    assert [item["person"] for item in site.api.post("/api/search", data={"person_id": 1}).json()["items"]] == ["Ada"]


def test_two_people_are_merged(site):
    seen = site.see(2)
    assert site.api.post("/api/people/2/merger", json={"into": 1}).json()["photos"] == 6
    assert site.get(f"sightings/{seen.id}")["person_id"] == 1
    assert site.api.post("/api/people/2/merger", json={"into": 1}).status_code == 404
