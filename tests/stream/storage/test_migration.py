import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from recognizer.errors import InputError
from stream.api import Farface
from stream.storage import Store, migration
from stream.storage.database import FILE, lock_folder
from stream.storage.retention import limits_in_force


def changed(folder, script):
    with closing(sqlite3.connect(folder / FILE)) as connection:
        connection.executescript(script)
    return folder


@pytest.fixture
def old(tmp_path):
    return changed(tmp_path, Path(__file__).with_name("format-1.sql").read_text("utf-8"))


def test_a_database_of_format_1_opens_and_works(site, old):
    with Store(old) as store:
        assert [(person.name, person.photos) for person in store.people.all()] == [("Zoë", 1)]
        portrait = store.people.portrait(1)
        assert (portrait.jpeg, portrait.width, portrait.landmarks.shape) == (b"photo", 80, (5, 2))
        assert store.people.templates("print")[1].tolist() == [[[1, 2]]]
        events = [event for _, event in store.sightings.after(0, 9)]
        assert [(event.person, event.reason) for event in events] == [("Zoë", None), (None, "rejected")]
        assert store.faces.best_shot("a") == (b"crop", 30)
        assert store.cameras.summaries()["door"].updates == 4
        assert store.cameras.areas("door") == ([[[0, 0], [1, 0], [1, 1]]], [])
        assert store.cursors.get("mqtt") == 1

        store.sightings.add(site.event(), None, site.face())
        store.erase.person(1)
        assert [event.id for _, event in store.sightings.after(0, 9)] == ["b", "visit-1"]
    assert [file.name for file in old.iterdir() if file.is_file()] == [FILE]


def test_many_may_upgrade_a_folder_at_once(old):
    def names(_):
        with Store(old) as store:
            return store.people.names()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(names, range(4))) == [{1: "Zoë"}] * 4


def test_an_upgrade_that_fails_or_meets_an_earlier_release_changes_nothing(old, monkeypatch):
    before = (old / FILE).read_bytes()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(migration, "_limits", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        Store(old)
    monkeypatch.setattr(migration, "OTHERS_SECONDS", 0)
    lock_folder(old, alone=False)
    with pytest.raises(InputError, match="stop the earlier farface"):
        Store(old)
    assert [file.read_bytes() for file in old.iterdir()] == [before]


def test_names_that_format_1_kept_apart_can_each_be_reached(old):
    with Store(changed(old, "INSERT INTO people VALUES (2, 'zoë', 0), (3, char(8203), 0)")) as store:
        assert [store.people.id_of(name) for name in ("Zoë", "zoë", "\u200b")] == [1, 2, 3]


def test_history_that_was_kept_for_longer_than_the_default_is_not_cut_to_it(old):
    with Store(changed(old, "UPDATE sightings SET stored = stored - 200 * 86400 WHERE id = 'a'")) as store:
        assert limits_in_force(store.database, None).days > 200


def test_the_released_sample_opens_whole_and_goes_on_working(shared, models, tmp_path):
    data = changed(shutil.copytree(shared / "data/format-1", tmp_path / "data"), "")
    changed(data, f"UPDATE sightings SET stored = {time.time()}")
    with closing(sqlite3.connect(data / FILE)) as connection:
        tables = ("sightings", "areas", "cursors", "audit")
        before = {table: connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables}
        photos = [jpeg for (jpeg,) in connection.execute("SELECT image FROM photos")]
        crops = dict(connection.execute("SELECT id, crop FROM faces JOIN sightings USING (seq)"))
    with Farface(data, models=models) as farface:
        store = farface.store
        for table, rows in before.items():
            assert [row[: len(rows[0])] for row in store.database.execute(f"SELECT * FROM {table}")] == rows
        assert [store.people.portrait(number).jpeg for number in (1, 2, 3)] == photos
        assert len(crops) == 6 and {key: store.faces.best_shot(key)[0] for key in crops} == crops
        assert farface.cameras()["door"].visits == 6
        rejected = store.database.value(
            "SELECT name FROM sightings, people p ON p.id = named_id WHERE review = 'rejected'"
        )
        events = farface.watch(shared / "data/cases/one-each.mp4", camera="door")
        names = {event.person for event in events} - {None}
        assert names == {person.name for person in farface.people()} - {rejected}
        assert len(farface.find(person=min(names)).sightings) == 2
