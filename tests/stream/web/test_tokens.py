"""Named tokens and their roles."""

import re
import time
from types import SimpleNamespace

import pytest

from stream.storage.audit import changes

EXPORTS = {"/api/sightings.csv", "/api/tokens", "/api/added-cameras"}


def bearer(site, name, role):
    return {
        "Authorization": f"Bearer {site.api.post('/api/tokens', json={'name': name, 'role': role}).json()['token']}"
    }


def test_a_viewer_is_refused_by_every_operation_that_changes_or_exports(site):
    viewer, sighting = bearer(site, "screen", "viewer"), site.see(1).id
    before, refused = changes(site.store.database, 1), 0
    for path, operations in site.get("openapi.json")["paths"].items():
        for method in operations if path not in ("/api/session", "/api/events") else ():
            reply = site.visitor.request(
                method, re.sub("{.*?}", "1", path.replace("{sighting_id}", sighting)), headers=viewer
            )
            assert (reply.status_code == 403) == (method != "get" or path in EXPORTS), (method, path)
            refused += reply.status_code == 403
    assert refused > 25 and changes(site.store.database, 1) == before


def test_history_says_who_acted_and_what_a_rename_changed_until_the_person_is_forgotten(site, material):
    site.visitor.patch("/api/people/1", json={"name": "Ada"}, headers=bearer(site, "Grace", "admin")).raise_for_status()
    rename, added, *_, first = site.get("audit")["items"]
    assert (rename["actor"], rename["subject"]) == ("Grace", f"{material.enrolled[0]} → Ada")
    assert (added["actor"], first["actor"]) == ("owner", None)
    site.api.delete("/api/people/1").raise_for_status()
    assert site.get("audit")["items"][0]["actor"] == "owner"
    assert "Ada" not in str(site.get("audit"))


@pytest.mark.parametrize("ending", ["revoked", "signed out", "expired"])
def test_a_sign_in_outlasts_a_restart_but_not_its_end(site, restart, monkeypatch, ending):
    site.visitor.post("/api/session", headers=bearer(site, "screen", "viewer")).raise_for_status()
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in site.visitor.cookies.items())}
    site = restart(site)
    assert site.visitor.get("/api/session", headers=cookie).json()["role"] == "viewer"
    if ending == "revoked":
        site.api.delete("/api/tokens", params={"name": "screen"}).raise_for_status()
    elif ending == "signed out":
        site.visitor.delete("/api/session", headers=cookie).raise_for_status()
    else:
        monkeypatch.setattr("stream.web.access.time", SimpleNamespace(time=lambda: time.time() + 31 * 86400))
    assert site.visitor.get("/api/people", headers=cookie).status_code == 401
