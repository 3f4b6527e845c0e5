import json
import subprocess

from stream.storage import Store

PIECE = 48  # bytes: long enough to be found nowhere by chance
THEIRS = """
SELECT name FROM people WHERE id = :id
UNION ALL SELECT digest FROM photos WHERE person_id = :id
UNION ALL SELECT image FROM photos WHERE person_id = :id
UNION ALL SELECT arrays FROM templates JOIN photos ON id = photo_id WHERE person_id = :id
UNION ALL SELECT crop FROM faces JOIN sightings USING (seq) WHERE :id IN (person_id, likely_id)
UNION ALL SELECT evidence FROM faces JOIN sightings USING (seq) WHERE :id IN (person_id, likely_id)
"""


def traces(store, name):
    """Pieces from all over everything that is stored about someone, less headers and other filler."""
    rows = store.database.connection.execute(THEIRS, {"id": store.people.id_of(name)})
    pieces = set()
    for (value,) in rows:
        if isinstance(value, str):
            pieces.add(value.encode())
        else:
            first = value.index(b"\xff\xda") + 200 if value.startswith(b"\xff\xd8\xff") else 100
            found = [value[start : start + PIECE] for start in range(first, len(value) - PIECE, 500)]
            pieces.update(piece for piece in found if len(set(piece)) > PIECE // 2)
    return pieces


def found_in(folder, pieces):
    # Through another process: closing a database file here would drop this process's SQLite locks.
    content = subprocess.check_output(["cat", *(file for file in folder.rglob("*") if file.is_file())])
    return {piece for piece in pieces if piece in content}


def test_no_byte_of_a_forgotten_person_stays_in_the_data_folder(site):
    ada, _ = site.enrol("Ada Lovelace"), site.enrol("Grace Hopper")
    for _ in range(20):
        site.see("Ada Lovelace"), site.see("Grace Hopper"), site.see(likely=ada, remembered=True)
    site.store.sightings.review(site.see("Grace Hopper").id, ada)
    site.store.sightings.review(site.see("Ada Lovelace").id, None)
    hers = traces(site.store, "Ada Lovelace")
    assert len(found_in(site.data, hers)) > 200
    with Store(site.data) as other:
        other.people.forget(ada)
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
    site.store.people.erase_photo(ada, 2, total=2)
    site.store.sightings.erase(stranger.id)
    assert not found_in(site.data, erased)
    assert traces(site.store, "Ada Lovelace") == kept
    assert [each.key for each in site.store.cameras.memory("door", "print")] == [kept_sighting.id]
    assert site.store.database.revision == revision + 2


def test_stale_copies_inside_pages_go_too(site):
    """SQLite leaves such copies now and then when it splits a page. Here one is left on purpose."""
    ada, database = site.enrol("Ada Lovelace"), site.store.database
    database.execute("PRAGMA secure_delete = OFF")
    database.execute("INSERT INTO areas VALUES ('x', 'Ada Lovelace', '')")
    database.execute("DELETE FROM areas WHERE camera = 'x'")
    database.execute("PRAGMA secure_delete = ON")
    site.store.people.forget(ada)
    assert not found_in(site.data, {b"Ada Lovelace"})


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
