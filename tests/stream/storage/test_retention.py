import time

import pytest

from stream.core.settings import Retention, Settings
from stream.storage.retention import DAY, expire, give_back_room
from stream.tasks import upkeep
from stream.tasks.services import start_services
from tests.stream.rig import found_in, pieces_of


def with_faces(site):
    return [
        row[0] for row in site.store.database.execute("SELECT id FROM faces JOIN sightings USING (seq) ORDER BY seq")
    ]


def after(site, days, /, **limits):
    expire(site.store.database, Retention(**limits), time.time() + days * DAY)
    give_back_room(site.store.database)


def on_disk(site):
    return b"".join(file.read_bytes() for file in site.data.iterdir())


def test_a_strangers_face_expires_before_the_sighting_and_enrolled_photos_never(site):
    site.enrol("Ada")
    known, stranger = site.see("Ada"), site.see()
    crop, _ = site.store.faces.best_shot(stranger.id)
    after(site, 6.9)
    assert with_faces(site) == [known.id, stranger.id]
    assert found_in(site.data, pieces_of(crop))
    after(site, 7.1)
    assert (with_faces(site), site.ids()) == ([known.id], [known.id, stranger.id])
    assert not found_in(site.data, pieces_of(crop))
    after(site, 90.1)
    assert with_faces(site) == site.ids() == []
    assert [person.photos for person in site.store.people.all()] == [1]


def test_age_counts_from_storing_so_an_old_recording_is_kept(site):
    site.see()
    site.store.database.execute("UPDATE sightings SET start = 0, finish = 1")
    after(site, 0)
    assert len(with_faces(site)) == 1


def test_a_rejection_teaches_for_the_full_period(site):
    ada = site.enrol("Ada")
    site.store.sightings.review(site.see("Ada").id, None)
    after(site, 89)
    assert [visit.not_person for visit in site.store.cameras.memory("door", "print")] == [ada]
    after(site, 91)
    assert site.store.cameras.memory("door", "print") == []


@pytest.mark.parametrize("remembered", [False, True])
@pytest.mark.parametrize("limits", [{"days": 1}, {"stranger_days": 1}, {"megabytes": 0.01}])
def test_only_the_expiry_of_a_remembered_visit_makes_a_pipeline_reload(site, remembered, limits):
    site.see(remembered=remembered)
    before = site.store.database.revision
    after(site, 2, **limits)
    assert with_faces(site) == []
    assert (site.store.database.revision != before) == remembered


def test_the_size_limit_takes_the_oldest_faces_and_gives_the_room_back(site):
    site.enrol("Ada", size=2_000_000)
    with site.store.database.transaction():
        ids = [site.see("Ada").id for _ in range(1500)]
    site.store.sightings.review(ids[0], None)
    after(site, 0, megabytes=3)
    reviewed, *rest = with_faces(site)
    assert (reviewed, rest, site.ids()) == (ids[0], ids[-len(rest) :], ids)
    assert 4e6 < len(on_disk(site)) < 5.1e6
    after(site, 0, megabytes=0.3)
    assert 0 < len(site.ids()) < 1500
    assert site.ids() == ids[-len(site.ids()) :]
    assert len(site.store.people.portrait(1).jpeg) == 2_000_000


def test_a_run_applies_the_limits_at_its_start_and_then_regularly(site, monkeypatch, until):
    monkeypatch.setattr(upkeep, "TIDY_SECONDS", 0.05)
    site.see()
    with start_services(Settings(data=site.data, retention=Retention(days=1e-9)), site.monitor):
        assert site.ids() == []
        site.see()
        until(lambda: not site.ids())


def test_watching_from_python_applies_them_too(site, classic, material):
    with classic.api() as farface:
        farface.store.sightings.add(site.event(), None, site.face())
        farface.store.database.execute("UPDATE sightings SET stored = stored - ?", 91 * DAY)
        events = farface.watch(material.clip)
        next(events)
        events.close()
        assert "visit-1" not in [event.id for _, event in farface.store.sightings.after(0, 99)]


def test_serving_applies_them_too(site, command, free_port, until):
    site.see()
    site.store.database.execute("UPDATE sightings SET stored = stored - ?", 91 * DAY)
    command().start("serve", "--data", site.data, "--port", free_port())
    until(lambda: not site.ids())


def age(site, days):
    site.store.database.execute("UPDATE sightings SET stored = stored - ?", days * DAY)


@pytest.mark.parametrize("words", ["people", "cameras", "doctor", "backup {}/saved.zip"])
def test_any_command_applies_them(site, command, words, tmp_path):
    site.see()
    age(site, 91)
    command()(*words.format(tmp_path).split(), "--data", site.data, check=False)
    assert site.ids() == []


def test_a_command_without_the_config_goes_by_the_limits_last_set(site):
    site.store.tidy(Retention(days=365))
    seen = site.see()
    age(site, 200)
    site.store.tidy(None)
    assert site.ids() == [seen.id]
    age(site, 200)
    site.store.tidy(None)
    assert site.ids() == []


@pytest.fixture
def start_at(site, monkeypatch):
    """Return a function that opens the store with the clock so many days from the true time."""
    now = time.time()

    def start(days):
        monkeypatch.setattr(time, "time", lambda: now + days * DAY)
        site.store.tidy(None)

    start(0)
    return start


@pytest.mark.parametrize("days", [365, -20_000])
def test_a_start_with_a_wrong_clock_erases_nothing_and_says_so(site, start_at, caplog, days):
    before = site.see()
    start_at(days)
    assert f"the clock is {abs(days)} days" in caplog.text
    meanwhile = site.see()
    start_at(days + 1)
    start_at(1)
    assert with_faces(site) == [before.id, meanwhile.id]
    start_at(8)
    assert with_faces(site) == []


@pytest.mark.parametrize("starts", [(365, 369), (45, 91), (25, 50, 75, 100)])
def test_a_folder_that_was_really_left_alone_expires(site, start_at, starts):
    site.see()
    for days in starts:
        start_at(days)
    assert site.ids() == []
