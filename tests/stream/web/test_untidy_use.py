"""The console under double clicks, slow and failing requests, and several tabs."""

import json
import re
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from stream.core.health import Health
from stream.outputs.monitor import View
from stream.tracking.findings import Picture
from tests.conftest import missing
from tests.stream.rig import H264, RtspServer, Run, ffmpeg
from tests.stream.web.browsing import go, press, sign_in

AXE = Path(__file__).parents[3] / ".venv-tools/node_modules/axe-core/axe.min.js"


def hold(page, pattern, method):
    """Keep such requests from the server, until each is told to `continue_`."""
    held = []
    page.route(
        re.compile(pattern), lambda route: held.append(route) if route.request.method == method else route.fallback()
    )
    return held


def second_tab(page, address):
    tab = page.context.new_page()
    tab.goto(address)
    return tab


def draw(page, kind, *corners):
    for x, y in corners:
        page.get_by_label("Zones and masks").click(position={"x": x, "y": y})
    press(page, f"Make it a {kind}")


@pytest.fixture
def door(live, shot):
    live.monitor.cameras = {"door": Health(state="running")}
    live.monitor.show("door", View(Picture(0, shot, 1, {}), {}))
    return live


def test_a_double_click_or_tap_answers_no_question(page, site):
    site.see()
    sign_in(page, site.url, site.token)
    page.get_by_role("button", name="Who is this?").dblclick(delay=60)
    box = page.get_by_role("dialog").locator(".choices button").first.bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    page.evaluate(
        "document.querySelector('dialog form').style.animation = 'arriving 60s step-end'"
    )  # as if just opened
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert site.get("sightings")["items"][0]["review"] is None


def test_a_pending_erasure_shows_and_cannot_be_cancelled_and_other_tabs_follow(page, site, material):
    sign_in(page, f"{site.url}/#people", site.token)
    others = [second_tab(page, f"{site.url}/#sightings") for _ in range(6)]
    held, name = hold(page, "/api/people/1$", "DELETE"), material.enrolled[0]
    press(page, f"Forget {name}")
    press(page.get_by_role("dialog"), "Forget")
    expect(page.get_by_text("Working…")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_visible()
    held[0].continue_()
    expect(page.get_by_role("article")).to_have_count(3)
    expect(others[-1].get_by_label("Person").locator("option")).to_have_count(2 + 3)
    page.goto(f"{site.url}/#sightings?person=1")
    expect(page.get_by_label("Person").locator(":checked")).to_have_text("Someone who was forgotten")


def test_a_stale_review_is_refused_and_the_card_catches_up(page, site, material):
    sighting = site.see(1)
    sign_in(page, site.url, site.token)
    expect(page.get_by_role("article")).to_have_count(1)
    hold(page, "/api/session", "GET")
    site.store.sightings.review(sighting.id, 2)
    press(page, "Confirm")
    expect(page.get_by_role("status")).to_contain_text("changed this meanwhile")
    expect(page.get_by_role("article").get_by_role("heading")).to_have_text(material.enrolled[1])
    assert site.get("sightings")["items"][0]["person_id"] == 2


def test_a_zone_from_another_tab_is_not_lost_and_a_shape_needs_an_area(page, door):
    sign_in(page, door.url, door.token)
    press(page, "Zones")
    door.store.cameras.set_areas("door", [[(0, 0), (1, 0), (1, 1)]], [])
    page.get_by_label("Zones and masks").click(position={"x": 20, "y": 20})
    page.get_by_label("Zones and masks").dblclick(position={"x": 90, "y": 20})
    expect(page.get_by_role("button", name="Make it a mask")).to_be_disabled()
    draw(page, "mask", (90, 90))
    page.get_by_role("navigation").get_by_role("link", name="History").click()
    expect(page.get_by_role("status")).to_contain_text("Save or cancel")
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Someone changed")
    draw(page, "mask", (20, 20), (90, 20), (90, 90))
    draw(page, "mask", (30, 30), (99, 20), (90, 90))
    page.get_by_role("button", name="Remove mask 1").dblclick()
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert list(map(len, door.store.cameras.areas("door"))) == [1, 1]
    press(page, "Zones")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Zones")).to_be_focused()


def test_failing_requests_show_no_old_rows_and_are_tried_again(page, door):
    door.see(1)
    page.route("**/api/cameras", lambda route: route.abort(), times=1)
    sign_in(page, f"{door.url}/#sightings", door.token)
    expect(page.get_by_role("article")).to_have_count(1)
    page.route(re.compile("unnamed=true"), lambda route: route.abort())
    page.get_by_label("Person").select_option(label="Not named")
    expect(page.get_by_text("could not be loaded")).to_be_visible()
    expect(page.get_by_role("article")).to_have_count(0)
    go(page, "Live")
    expect(page.get_by_role("list", name="Just seen")).to_contain_text("ORL")
    hold(page, "/api/", "GET")
    expect(page.get_by_role("article")).to_contain_text("does not answer")


def test_photos_add_up_typing_is_kept_and_a_forgotten_name_goes(page, serve, photos):
    site = serve()
    sign_in(page, site.url, site.token)
    held, name = hold(page, "/api/people$", "POST"), page.get_by_label("Name", exact=True)
    for photo in photos[0][:2]:
        page.locator("input[type=file]").set_input_files(photo)
    name.fill("Łukasz O’Neil")
    press(page, "Enrol")
    name.fill("Søren")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator(".results li")).to_have_count(2)
    expect(name).to_have_value("Søren")
    page.get_by_role("searchbox").fill("oneil, lukasz")
    expect(page.get_by_role("article")).to_contain_text("2 photos")
    site.store.erase.person(1)
    expect(page.get_by_text("Nobody matches")).to_be_visible()
    expect(page.get_by_role("main")).not_to_contain_text("Neil")


def test_a_visitor_is_muted_named_or_erased_from_today(page, site, material):
    for visitor in ("a", "a", "b"):
        site.see(visitor=visitor, start=time.time())
    sign_in(page, f"{site.url}/#today", site.token)
    twice, once = (page.get_by_role("article").filter(has=page.locator(f"a[href$='visitor={key}']")) for key in "ab")
    press(twice, "Mute")
    expect(twice).to_contain_text("muted")
    press(once, "Erase…")
    press(page.get_by_role("dialog"), "Erase")
    press(twice, "Name…")
    press(page.get_by_role("dialog"), material.enrolled[1])
    expect(page.get_by_role("article")).to_have_text(re.compile(f"{material.enrolled[1]}First.*2 visits"))
    assert [each["person_id"] for each in site.get("sightings")["items"]] == [2, 2]


def test_a_camera_is_added_lost_and_found_while_its_visitor_is_reviewed_and_forgotten(
    page, classic, material, program, free_port, tmp_path, request
):
    server, port = RtspServer(program, tmp_path, free_port()), free_port()
    request.addfinalizer(server.close)
    server.publish("a", clip := ffmpeg(program, material.clip, f"-t 4.6 {H264} -g 15", tmp_path / "a.mp4"))
    (tmp_path / "farface.toml").write_text(f"[console]\nport = {port}")
    run = Run(classic.start("run", "--console", "--config", tmp_path / "farface.toml"))
    while "the console is at" not in run.log:
        assert run.process.poll() is None, run.log
        page.wait_for_timeout(50)
    sign_in(page, f"http://127.0.0.1:{port}/#cameras", (classic.data / "console.token").read_text().strip())
    press(page, "Add a camera")
    page.get_by_label("Name").fill("gate")
    page.get_by_label("Address").fill(server.url("a"))
    press(page, "Test")
    expect(page.get_by_role("dialog")).to_contain_text("It works")
    press(page, "Save")
    expect(page.get_by_role("listitem")).to_contain_text("running")
    go(page, "Live")
    expect(page.get_by_role("list", name="Just seen")).to_contain_text(material.enrolled[0])
    server.close()
    expect(page.get_by_role("article")).to_contain_text("Offline")
    server.start(), server.publish("a", clip)
    expect(page.get_by_role("article")).to_contain_text("1 reconnection")
    go(page, "Sightings")
    theirs = page.get_by_role("article").filter(has=page.get_by_text(material.enrolled[0], exact=True))
    theirs.get_by_role("button", name="Confirm").first.click()
    expect(page.get_by_text("confirmed")).to_be_visible()
    classic("forget", material.enrolled[0])
    expect(page.get_by_role("main")).not_to_contain_text("confirmed")
    assert run.stop() == 0


def test_an_ended_sign_in_leads_to_the_form(page, site):
    sign_in(page, f"{site.url}/#people", site.store.tokens.add("screen", "viewer"))
    expect(page.get_by_role("article")).to_have_count(4)
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    site.store.tokens.revoke("screen")
    expect(page.get_by_label("Token")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_serious_fault(page, door, scheme):
    script = AXE.read_text() if AXE.exists() else missing("axe-core, which .ci/run installs")
    door.see(1, start=time.time()), door.see(visitor="a", start=time.time())
    page.emulate_media(color_scheme=scheme)
    sign_in(page, door.url, door.token)
    page.evaluate(script)
    for view in ("today", "live", "sightings", "people", "person?id=1", "cameras", "adaptation", "history", "access"):
        page.goto(f"{door.url}/#{view}")
        page.locator("main article, main li").first.wait_for()
        faults = page.evaluate("axe.run().then(result => result.violations)")
        serious = [
            (each["id"], each["nodes"][0]["html"]) for each in faults if each["impact"] in ("serious", "critical")
        ]
        assert not serious, json.dumps([view, serious])
