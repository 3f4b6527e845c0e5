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
from stream.storage.names import clean_name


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
    site.store.erase.person(person)


@pytest.mark.parametrize("name", ["", " ", "\u200b", "\u3164\u2060", "a\0b", "x" * 201, "caf\udce9"])
def test_what_is_no_name_is_refused(site, name):
    with pytest.raises(InputError):
        site.enrol(name)


@pytest.mark.parametrize(
    "typed", ["ada o'brien", "ADA  O’BRIEN", "Ada\u200b O'Brien", "\ufeffAda\xa0O'Bri\xaden\u200e", "Ａｄａ O'Brien"]
)
def test_another_spelling_is_the_same_person(site, typed):
    assert site.enrol("Ada O'Brien") == site.enrol(typed)
    assert [(person.name, person.photos) for person in site.store.people.all()] == [("Ada O'Brien", 2)]
    with pytest.raises(InputError, match="already enrolled"):
        site.store.people.rename(site.enrol("Grace"), typed)


def test_a_joiner_that_shapes_a_name_is_kept_and_other_invisible_characters_are_not():
    assert [clean_name(name) for name in ("علی\u200cرضا", "Ada\u200d\u202eB")] == ["علی\u200cرضا", "AdaB"]


def test_merging_keeps_the_photos_sightings_and_reviews_of_both(site):
    ada, alias = site.enrol("Ada"), site.enrol("A. Lovelace")
    events = [site.see("Ada"), site.see("A. Lovelace"), site.see("A. Lovelace", remembered=True)]
    site.store.sightings.review(events[2].id, ada)
    site.store.people.merge(alias, ada)
    assert [(person.name, person.photos) for person in site.store.people.all()] == [("Ada", 2)]
    entries = [site.store.timeline.one(event.id) for event in events]
    assert [(each.event.person, each.review) for each in entries] == [
        ("Ada", None),
        ("Ada", None),
        ("Ada", "confirmed"),
    ]
    assert site.store.cameras.denials("print") == []
    with pytest.raises(InputError, match="two different people"):
        site.store.people.merge(ada, ada)


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(InputError, match=r"needs 3\.31 or later"):
        Store(tmp_path)
