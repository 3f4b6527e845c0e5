import re

from playwright.sync_api import expect

from recognizer.adaptation.records import CameraUpdate, Summary
from stream.core.health import Health
from stream.outputs.monitor import View
from stream.storage import Store
from stream.tracking.findings import Picture
from tests.stream.web.browsing import go, press, sign_in


def enrol(page, name, photos):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Drop photos here").set_input_files(photos)
    press(page, "Enrol")
    expect(page.get_by_role("heading", name=name)).to_be_visible()


def test_sign_in_enrol_see_a_sighting_arrive_correct_it_and_forget(page, command, material, photos, free_port):
    farface, port = command(), free_port()
    farface.start("serve", "--port", port).stderr.readline()
    page.goto(f"http://127.0.0.1:{port}")
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    sign_in(page, f"http://127.0.0.1:{port}/signin", (farface.data / "console.token").read_text().strip())

    expect(page.get_by_text("Nobody is enrolled yet")).to_be_visible()
    enrol(page, "Ada", [*photos[1], material.clip])
    expect(page.get_by_text(re.compile(r"hall\.mp4: .*not a photo"))).to_be_visible()
    enrol(page, "Grace", photos[0])

    go(page, "Sightings")
    page.get_by_label("Person").select_option(label="Ada")
    expect(page.get_by_text("No sighting matches")).to_be_visible()
    farface("run", material.clip)
    card = page.get_by_role("article").first
    expect(card.get_by_role("heading")).to_have_text("Ada")
    for picture in ("Seen", "Enrolled"):
        expect(card.get_by_alt_text(picture)).not_to_have_js_property("naturalWidth", 0)

    press(card, "Not this person")
    expect(card.get_by_role("heading")).to_have_text("Not Ada")
    press(card, "Undo")
    press(card, "Change…")
    press(page.get_by_role("dialog"), "Grace")
    expect(card).to_contain_text("Was named Ada")

    go(page, "People")
    press(page, "Forget Grace")
    press(page.get_by_role("dialog"), "Forget")
    expect(page.get_by_role("article")).to_have_count(1)
    with Store(farface.data) as store:
        assert list(store.people.names().values()) == ["Ada"]
        assert not store.database.value("SELECT count(*) FROM sightings WHERE review = 'corrected'")
    go(page, "History")
    expect(page.get_by_role("listitem").first).to_contain_text("erased")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_real_run_shows_its_camera_and_takes_a_zone(page, classic, material, free_port, tmp_path):
    port, config = free_port(), tmp_path / "farface.toml"
    config.write_text(f"[console]\nport = {port}")
    recordings = [material.clip] * 20  # the run must outlast the browser's steps
    classic.start(
        "run", *recordings, "--camera", "hall", "--realtime", "--console", "--config", config
    ).stderr.readline()
    sign_in(page, f"http://127.0.0.1:{port}", (classic.data / "console.token").read_text().strip())
    expect(page.get_by_alt_text("Live view of hall")).to_have_js_property("naturalWidth", 640)
    press(page, "Zones")
    page.keyboard.press("Space")
    for key in ("ArrowRight", "Space", "ArrowDown", "Space"):
        page.keyboard.press(key)
    press(page, "Make it a mask")
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    with Store(classic.data) as store:
        assert store.cameras.areas("hall") == ([], [[[0.5, 0.5], [0.52, 0.5], [0.52, 0.52]]])
    expect(page.get_by_role("article")).to_contain_text(re.compile(r"\d+ fps"))


def test_names_stay_text_and_nothing_overflows_a_phone(page, live, awkward_names, shot):
    markup, long = awkward_names[0], "W" * 200
    for number, name in zip(live.ids, awkward_names, strict=True):
        live.store.people.rename(number, name)
        live.see(number, name)
    live.see(camera=long)
    live.store.cameras.save(markup, CameraUpdate([], Summary(weights=[(1, 0, 0), (9, 0.7, 1)])))
    live.monitor.cameras = {markup: Health(state="running"), long: Health(state="offline", problem=markup)}
    live.monitor.show(markup, View(Picture(0, shot, 1, {1: (9, 9, 50, 50)}), {1: "=1+1"}))
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page, live.url, live.token)
    for view, texts in {
        "Cameras": [markup],
        "Live": [markup, "=1+1", f"Offline: {markup}"],
        "Sightings": awkward_names,
        "People": awkward_names,
        "Adaptation": [markup, "It has learnt nothing yet."],
        "History": awkward_names,
    }.items():
        go(page, view)
        for text in texts:
            expect(page.locator("article, li").get_by_text(text, exact=view != "History").first).to_be_visible()
        assert page.locator("img[onerror]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_a_stranger_is_enrolled_by_keyboard_alone(page, serve, shot):
    site = serve()
    site.see(crop=shot)
    sign_in(page, f"{site.url}/#sightings", site.token)
    name = page.get_by_role("button", name="Who is this?")
    name.wait_for()
    for _ in range(30):
        if not name.evaluate("button => button === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("Ada\n")
    expect(page.get_by_role("button", name="Enrol as a new person: Ada")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("article").get_by_role("heading")).to_have_text("Ada")
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    assert [person["name"] for person in site.get("people")] == ["Ada"]


def test_the_timeline_pages_filters_by_local_time_and_exports(page, site):
    with site.store.database.transaction():
        for minute in range(60):
            site.see(1, start=60 * minute)
    sign_in(page, site.url, site.token)
    press(page, "Show older")
    expect(page.get_by_role("article")).to_have_count(60)
    page.get_by_label("From").fill("1970-01-01")
    page.get_by_label("Earliest time").fill("09:57")
    expect(page.get_by_role("article")).to_have_count(3)
    page.reload()
    expect(page.get_by_role("article")).to_have_count(3)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    _, *rows = download.value.path().read_text().splitlines()
    assert len(rows) == 3 and "1970-01-01T09:57:00.000+09:00" in rows[-1]
    page.goto(f"{site.url}/#sightings?since=1970-01-02")
    expect(page.get_by_text("No sighting matches")).to_be_visible()


def test_cards_do_not_move_under_the_pointer(page, site):
    site.see(1)
    sign_in(page, site.url, site.token)
    page.get_by_role("button", name="Confirm").hover()
    site.see(1)
    expect(page.get_by_role("button", name="Show new sightings")).to_be_visible()
    expect(page.get_by_role("article")).to_have_count(1)
    press(page, "Show new sightings")
    expect(page.get_by_role("article")).to_have_count(2)


def test_rename_shows_a_refusal_and_reset_empties_a_camera(page, site, material):
    site.store.cameras.save("door", CameraUpdate([], Summary(updates=3)))
    sign_in(page, f"{site.url}/#people", site.token)
    press(page, f"Rename {material.enrolled[0]}")
    page.keyboard.type(f"{material.enrolled[1]}\n")
    expect(page.get_by_role("alert")).to_contain_text("already enrolled")
    page.get_by_label("New name").fill("Ada")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Ada", exact=True)).to_be_visible()
    go(page, "Adaptation")
    press(page, "Reset door")
    press(page.get_by_role("dialog"), "Reset")
    expect(page.get_by_text("There is no camera yet")).to_be_visible()


def test_a_stranger_and_a_photo_are_erased(page, site, shot):
    kept, _ = site.see(1), site.see(crop=shot)
    person, photo_ids = site.store.people.get(1), site.store.people.photo_ids(1)
    sign_in(page, site.url, site.token)
    press(page, "Erase…")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.get_by_role("article")).to_have_count(1)
    expect(page.locator("article :focus")).to_have_count(1)
    assert [each["id"] for each in site.get("sightings")["items"]] == [kept.id]
    go(page, "People")
    card = page.get_by_role("article").filter(has=page.get_by_role("heading", name=person.name, exact=True))
    card.get_by_role("link", name="photos").click()
    press(page, "Erase photo 2")
    press(page, "Erase photo")
    expect(page.locator(".photos li")).to_have_count(person.photos - 1)
    assert site.store.people.photo_ids(1) == [photo_ids[0], *photo_ids[2:]]
    page.get_by_role("navigation").get_by_role("link", name="History").click()
    expect(page.get_by_role("listitem").first).to_contain_text("photo erased")


def test_an_open_page_drops_a_photo_that_is_erased_elsewhere(page, site):
    def pixels(picture):
        expect(picture).not_to_have_js_property("naturalWidth", 0)
        return picture.screenshot()

    site.see(1)
    person, on_sighting = site.store.people.get(1), page.get_by_alt_text("Enrolled")
    sign_in(page, site.url, site.token)
    first, address = pixels(on_sighting), on_sighting.get_attribute("src")
    site.store.erase.photo(1, 1, total=person.photos)
    expect(on_sighting).not_to_have_attribute("src", address)
    assert pixels(on_sighting) != first


def test_a_link_from_another_site_keeps_the_sign_in(page, site):
    sign_in(page, site.url, site.token)
    page.goto(f'data:text/html,<a href="{site.url}/%23history">farface</a>')
    page.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("History")
