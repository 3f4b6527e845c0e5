import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest

from recognizer.errors import InputError
from stream.storage import Store
from stream.storage.backup import back_up, restore
from stream.storage.database import FILE


def dump(data):
    with Store(data) as store:
        return [line for line in store.database.connection.iterdump() if "retention" not in line]


@pytest.fixture
def saved(site, tmp_path):
    site.enrol("Ada")
    site.see("Ada")
    (site.data / "prior-neural.npz").write_bytes(b"trained")
    back_up(site.data, tmp_path / "saved.zip")
    return tmp_path / "saved.zip"


@pytest.fixture
def present(tmp_path):
    with Store(tmp_path / "present") as store:
        store.database.put("people", created=0, checksum=0, name="Bo")
    return tmp_path / "present"


def test_the_commands_bring_everything_back_for_the_owner_only(site, saved, command):
    farface = command()
    farface("backup", saved, "--data", site.data)
    farface("restore", saved)
    assert {file.stat().st_mode & 0o777 for file in (saved, *farface.data.iterdir())} == {0o600}
    assert dump(farface.data) == dump(site.data)
    assert (farface.data / "prior-neural.npz").read_bytes() == b"trained"
    assert "--replace" in farface.refuses("restore", saved)
    assert "No such file" in farface.refuses("restore", saved.with_name("absent"))


def test_a_backup_taken_during_writes_is_of_one_moment(site, tmp_path):
    done = threading.Event()

    def write():
        while not done.wait(0.001):
            site.see()

    site.see()
    (writer := threading.Thread(target=write)).start()
    try:
        for number in range(5):
            back_up(site.data, tmp_path / "saved.zip")
            restore(tmp_path / "saved.zip", tmp_path / str(number))
            with Store(tmp_path / str(number)) as store:
                assert store.database.value("SELECT count(*) FROM faces") == store.sightings.last_seq > 0
    finally:
        done.set()
        writer.join()


def test_present_data_goes_only_when_asked_and_not_while_in_use(site, saved, present):
    (present / "prior-classic.npz").write_bytes(b"of other data")
    before = dump(present)
    with pytest.raises(InputError, match="--replace"):
        restore(saved, present)
    with Store(present), pytest.raises(InputError, match="in use"):
        restore(saved, present, replace=True)
    assert dump(present) == before
    restore(saved, present, replace=True)
    assert dump(present) == dump(site.data)
    assert sorted(file.name for file in present.iterdir()) == [FILE, "prior-neural.npz"]


def test_a_ruined_database_can_be_replaced(site, saved, present):
    (present / FILE).write_bytes(b"ruined" * 999)
    with pytest.raises(InputError, match="--replace"):
        restore(saved, present)
    restore(saved, present, replace=True)
    assert dump(present) == dump(site.data)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"trained", b"trainee"),
        lambda content: content.replace(b"Ada", b"Adb"),
        lambda content: content.replace(b"prior-neural", b"prior-neurak"),
    ],
)
def test_a_damaged_backup_changes_nothing(saved, present, damage):
    before = dump(present)
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(InputError, match=r"damaged|cut short"):
        restore(saved, present, replace=True)
    assert dump(present) == before
    assert [file.name for file in present.iterdir()] == [FILE]


def test_a_backup_from_a_newer_release_is_refused(saved, present, tmp_path):
    with zipfile.ZipFile(saved) as archive, closing(sqlite3.connect(archive.extract(FILE, tmp_path))) as newer:
        newer.execute("PRAGMA user_version = 99")
    with zipfile.ZipFile(saved, "w") as archive:
        archive.write(tmp_path / FILE, FILE)
    with pytest.raises(InputError, match=r"saved\.zip: has format 99"):
        restore(saved, present, replace=True)


def test_a_backup_overwrites_nothing_but_a_backup(site, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for target, cause in ((tmp_path / "notes.txt", "not a farface backup"), (site.data / FILE, "in the data folder")):
        with pytest.raises(InputError, match=cause):
            back_up(site.data, target)
    with pytest.raises(InputError, match="holds no farface data"):
        back_up(tmp_path / "mistyped", tmp_path / "saved.zip")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_restore_brings_back_nothing_that_was_erased_since(site, tmp_path):
    ada, grace, alias, _ = (site.enrol(name) for name in ("Ada", "Grace", "A. Lovelace", "Grace"))
    _, _, as_stranger, erased, kept = (site.see(name) for name in ("Ada", "A. Lovelace", None, None, "Grace"))
    back_up(site.data, tmp_path / "before.zip")
    site.enrol("Alan")
    back_up(site.data, tmp_path / "after.zip")
    site.store.people.merge(alias, ada)
    site.store.erase.person(ada, also=[site.store.timeline.one(as_stranger.id).place[1]])
    site.store.erase.person(site.store.people.id_of("Alan"))
    site.store.erase.sighting(erased.id)
    site.store.erase.photo(grace, 1, total=2)
    site.store.close()
    for name in ("before", "after"):
        restore(tmp_path / f"{name}.zip", site.data, replace=True)
        with Store(site.data) as store:
            assert [(person.name, person.photos) for person in store.people.all()] == [("Grace", 1)]
            assert [event.id for _, event in store.sightings.after(0, 9)] == [kept.id]


def test_forgetting_one_person_does_not_take_another_with_that_number_from_a_backup(saved, present):
    with Store(present) as store:
        store.database.execute("INSERT INTO enrolments VALUES (5, 1)")
        store.erase.person(1)
    restore(saved, present, replace=True)
    with Store(present) as store:
        assert store.people.names() == {1: "Ada"}
