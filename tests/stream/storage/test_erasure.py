import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from stream.storage import Store
from stream.storage.private import PAGE
from tests.stream.rig import found_in, pieces_of

THEIRS = """
SELECT name FROM people WHERE id = :id
UNION ALL SELECT content FROM photos WHERE person_id = :id
UNION ALL SELECT templates.content FROM templates JOIN photos ON id = photo_id WHERE person_id = :id
UNION ALL SELECT signature FROM faces JOIN sightings USING (seq) WHERE :id = coalesce(person_id, likely_id)
UNION ALL SELECT content FROM faces JOIN sightings USING (seq) WHERE :id = coalesce(person_id, likely_id)
"""


def traces(store, name):
    """Pieces from all over everything that is stored about someone."""
    rows = store.database.connection.execute(THEIRS, {"id": store.people.id_of(name)})
    return {piece for (value,) in rows for piece in pieces_of(value)}


def test_no_byte_of_a_forgotten_person_stays_in_the_data_folder(site):
    ada, _ = site.enrol("Ada Lovelace"), site.enrol("Grace Hopper")
    for _ in range(20):
        site.see("Ada Lovelace"), site.see("Grace Hopper"), site.see(likely=ada, remembered=True)
    site.store.sightings.review(site.see("Grace Hopper").id, ada)
    hers = traces(site.store, "Ada Lovelace")
    assert len(found_in(site.data, hers)) > 200
    with Store(site.data) as other:
        other.erase.person(ada)
    assert not found_in(site.data, hers)
    assert len(found_in(site.data, traces(site.store, "Grace Hopper"))) > 100


def test_no_byte_of_an_erased_photo_or_sighting_stays_and_the_rest_does(site):
    ada = site.enrol("Ada Lovelace")
    kept_sighting, kept = site.see(likely=ada, remembered=True), traces(site.store, "Ada Lovelace")
    site.enrol("Ada Lovelace")
    stranger = site.see(likely=ada, remembered=True)
    erased = traces(site.store, "Ada Lovelace") - kept
    assert len(found_in(site.data, erased)) > 8
    revision = site.store.database.revision
    site.store.erase.photo(ada, 2, total=2)
    site.store.erase.sighting(stranger.id)
    assert not found_in(site.data, erased)
    assert traces(site.store, "Ada Lovelace") == kept
    assert [each.key for each in site.store.cameras.memory("door", "print")] == [kept_sighting.id]
    assert site.store.database.revision > revision


@pytest.mark.parametrize("seed", range(3))
def test_no_private_byte_ever_lies_in_a_page_that_sqlite_may_copy(site, seed):
    random, pieces = np.random.default_rng(seed), set()
    with site.store.database.transaction():
        for number in range(60):
            name = f"{number} {random.bytes(random.integers(8, 90)).hex()}"
            person = site.enrol(name, size=random.integers(1, 5000))
            site.store.people.rename(person, name := f"{name}é")
            site.see(name, camera="c" * random.integers(1, 200), size=random.integers(1, 5000))
            rows = site.store.database.connection.execute(THEIRS, {"id": person})
            pieces |= {(value.encode() if isinstance(value, str) else value)[:16] for (value,) in rows}
    assert site.store.database.empty_log()
    content = subprocess.check_output(["cat", site.store.database.path])
    in_trees = site.store.database.column("SELECT pageno FROM dbstat WHERE pagetype != 'overflow'")
    trees = b"".join(content[(number - 1) * PAGE : number * PAGE] for number in in_trees)
    assert len([piece for piece in pieces if piece in content]) > 250
    assert not [piece for piece in pieces if piece in trees]


def test_a_corrected_sighting_keeps_its_picture_when_the_wrong_person_is_forgotten(site):
    ada, grace = site.enrol("Ada"), site.enrol("Grace")
    corrected, rejected = site.see("Ada"), site.see("Ada")
    site.store.sightings.review(corrected.id, grace)
    site.store.sightings.review(rejected.id, None)
    pictures = [site.store.faces.best_shot(each.id) for each in (corrected, rejected)]
    site.store.erase.person(ada)
    assert [site.store.faces.best_shot(each.id) for each in (corrected, rejected)] == pictures
    assert site.store.timeline.one(corrected.id).event.person == "Grace"


def test_an_erasure_writes_what_it_erases_and_not_the_store(site):
    def bytes_written_to_forget(name):
        person = site.enrol(name)
        site.see(name)
        site.store.database.empty_log()
        before = psutil.Process().io_counters().write_chars
        site.store.erase.person(person)
        return psutil.Process().io_counters().write_chars - before

    small = bytes_written_to_forget("Ada")
    with site.store.database.transaction():
        for _ in range(2000):
            site.see(size=10_000)
    assert bytes_written_to_forget("Grace") < 2 * small < 500_000


@pytest.mark.parametrize("step", ["_erase_some", "empty_log"])
def test_an_erasure_that_is_killed_is_finished_by_the_next_command(site, command, step):
    ada, _ = site.enrol("Ada Lovelace"), site.enrol("Grace")
    with site.store.database.transaction():
        kept = [site.see(name).id for name in ["Ada Lovelace", "Grace"] * 150][1::2]
    hers = traces(site.store, "Ada Lovelace")
    script = f"""
import os, pathlib
from stream.storage import Store
store = Store(pathlib.Path({str(site.data)!r}))
store.erase.{step} = store.database.{step} = lambda *_: os.kill(os.getpid(), 9)
store.erase.person({ada})"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert found_in(site.data, hers)
    assert command()("people", "--data", site.data).stdout == "Grace\t1 photo\n"
    assert not found_in(site.data, hers)
    assert site.ids() == kept


def test_a_reader_delays_an_erasure_but_no_writer_meanwhile(site):
    ada = site.enrol("Ada Lovelace")
    hers = traces(site.store, "Ada Lovelace")
    with Store(site.data) as reader, Store(site.data) as eraser, ThreadPoolExecutor(1) as pool:
        reader.database.execute("BEGIN")
        reader.people.all()
        erasure = pool.submit(eraser.erase.person, ada)
        while site.store.people.all():
            time.sleep(0.01)
        seen = [site.see().id for _ in range(20)]
        assert not erasure.done()
        reader.database.execute("COMMIT")
        erasure.result()
        assert not found_in(site.data, hers)
    assert site.ids() == seen


def test_what_a_killed_restore_left_in_the_data_folder_goes(site):
    (left := site.data / ".draft-x").mkdir()
    (left / "farface.sqlite").write_text("faces")
    Store(site.data).close()
    assert not left.exists()


def test_a_running_pipeline_stops_naming_them_and_keeps_nothing(neural, material, program, tmp_path):
    twice = tmp_path / "twice.mp4"
    loop = [program("ffmpeg"), "-v", "error", "-stream_loop", "1", "-i", material.clip, "-c", "copy", twice]
    subprocess.run(loop, check=True)
    process = neural.start("run", twice, "--realtime")
    events = map(json.loads, process.stdout)
    name = next(event["person"] for event in events if event["type"] == "sighting" and event["person"])
    with Store(neural.data) as store:
        store.people.rename(store.people.id_of(name), "Ada Lovelace")  # an ORL name may be part of another
        pieces = traces(store, "Ada Lovelace")
    assert len(found_in(neural.data, pieces)) > 20
    neural("forget", "Ada Lovelace")
    assert not found_in(neural.data, pieces)
    assert process.poll() is None
    later = [event for event in events if event["offset"] > 15]  # everyone's second walk
    assert process.wait() == 0
    assert {event["person"] for event in later} - {None} <= set(material.enrolled) - {name}
    assert any(event["person"] for event in later)
    assert all(event["person"] or event["reason"] for event in later)
    assert not found_in(neural.data, {b"Ada Lovelace"})  # the second walk stores the same crop again, as a stranger's
