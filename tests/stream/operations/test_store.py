import os
import sqlite3
import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recognizer.errors import InputError
from stream.storage import Store
from stream.storage.database import FILE
from stream.storage.people import clean_name


def test_a_database_of_format_1_opens_and_works(site, tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE)) as connection:
        connection.executescript(Path(__file__).with_name("format-1.sql").read_text("utf-8"))
    with Store(tmp_path) as store:
        assert [(person.name, person.photos) for person in store.people.all()] == [("Zoë", 1)]
        portrait = store.people.portrait(1)
        assert (portrait.jpeg, portrait.width, portrait.landmarks.shape) == (b"photo", 80, (5, 2))
        assert store.people.templates("print")[1].tolist() == [[[1, 2]]]
        assert [(event.person, event.reason) for _, event in store.sightings.after(0, 9)] == [
            ("Zoë", None),
            (None, "rejected"),
        ]
        assert store.sightings.best_shot("a") == (b"crop", 30)
        (visit,) = store.cameras.memory("door", "print")
        assert (visit.key, visit.not_person, visit.evidence["row"].tolist()) == ("b", 1, [3])
        assert store.cameras.summaries("print")["door"].updates == 4
        assert store.cameras.areas("door") == ([[[0, 0], [1, 0], [1, 1]]], [])
        assert store.cursors.get("mqtt") == 1
        store.sightings.add(site.event(), None, site.face())
        store.people.forget(1)
        assert [event.id for _, event in store.sightings.after(0, 9)] == ["b", "visit-1"]


def test_only_the_owner_can_read_anything_whatever_the_umask(tmp_path):
    before = os.umask(0)
    try:
        with Store(tmp_path / "data"):
            modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.rglob("*")}
    finally:
        os.umask(before)
    assert modes == {"data": 0o700, FILE: 0o600, f"{FILE}-wal": 0o600, f"{FILE}-shm": 0o600}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("CREATE TABLE t (x); PRAGMA application_id = 0x46415246; PRAGMA user_version = 99", "from a newer farface"),
        ("CREATE TABLE recipes (x)", "not a farface database"),
        (None, "not a database"),
    ],
)
def test_a_foreign_file_is_refused_and_left_as_it_is(tmp_path, script, cause):
    if script:
        with closing(sqlite3.connect(tmp_path / FILE)) as connection:
            connection.executescript(script)
    else:
        (tmp_path / FILE).write_text("some text " * 99)
    before = (tmp_path / FILE).read_bytes()
    with pytest.raises(InputError, match=cause):
        Store(tmp_path)
    assert (tmp_path / FILE).read_bytes() == before


def test_many_may_open_a_new_folder_at_once(tmp_path):
    together = threading.Barrier(6)

    def use(folder):
        together.wait()
        with Store(folder) as store:
            store.database.revise()

    with ThreadPoolExecutor(6) as pool:
        for number in range(15):
            list(pool.map(use, [tmp_path / str(number)] * 6))
            with Store(tmp_path / str(number)) as store:
                assert store.database.revision == 6
                assert store.database.value("PRAGMA journal_mode") == "wal"
                assert store.database.value("PRAGMA auto_vacuum") == 2


def test_opening_and_closing_leaks_no_descriptor(tmp_path):
    before = len(list(Path("/proc/self/fd").iterdir()))
    stores = [Store(tmp_path) for _ in range(20)]
    for store in stores:
        store.close()
    assert len(list(Path("/proc/self/fd").iterdir())) <= before


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1, max_size=30))
def test_a_name_in_any_script_is_found_composed_or_decomposed(site, name):
    person = site.enrol(name)
    assert site.store.people.id_of(f" {unicodedata.normalize('NFD', name)} ") == person
    assert site.store.people.names() == {person: clean_name(name)}
    site.store.people.forget(person)


@pytest.mark.parametrize("name", ["", " ", "a\0b", "x" * 201, "caf\udce9"])
def test_what_is_no_name_is_refused(site, name):
    with pytest.raises(InputError):
        site.enrol(name)
