import json
import shutil
import subprocess
from contextlib import suppress

import pytest

from recognizer.errors import InputError
from stream.outputs.lines import event_lines
from stream.pipeline.hub.writer import Record, write
from stream.storage import Store, backlog


def fill(disk):
    with suppress(OSError), (disk.outside / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


@pytest.fixture
def full(site):
    """Return a function that stops the database from growing, or lets it grow again."""
    return lambda is_full: site.store.database.execute(f"PRAGMA max_page_count = {1 if is_full else 10**6}")


def record(site, name=None, likely=None):
    event, person = site.event(name), name and site.store.people.id_of(name)
    assert write(site.store, Record(event, person, site.face(likely, size=20_000), None, site.store.database.revision))
    return event.id


def test_a_run_outlasts_a_full_disk_and_then_stores_everything(classic, material, small_disk):
    shutil.copytree(classic.data, small_disk.outside / "data")
    line = classic.line("run", material.clip, "--realtime", "--data", small_disk.inside / "data")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    classic.started.append(process := subprocess.Popen([*small_disk.enter, *line], env=classic.environment, **pipes))
    sightings = (event["id"] for event in map(json.loads, process.stdout) if event["type"] == "sighting")
    printed = [next(sightings)]
    fill(small_disk)
    printed += [next(sightings) for _ in range(3)]
    (small_disk.outside / "filler").unlink()
    printed += sightings
    assert process.wait() == 0
    log = process.stderr.read()
    assert log.count("sightings cannot be stored (the disk is full)") == 1
    assert "can be written again; 0 sightings were lost" in log
    shutil.copytree(small_disk.outside / "data", classic.data, dirs_exist_ok=True)
    with Store(classic.data) as store:
        assert [event.id for _, event in store.sightings.after(0, 99)] == printed


def test_a_start_on_a_full_disk_says_so(classic, small_disk):
    shutil.copytree(classic.data, small_disk.outside / "data")
    fill(small_disk)
    line = [*small_disk.enter, *classic.line("people", "--data", small_disk.inside / "data")]
    done = subprocess.run(line, env=classic.environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("cannot be opened (the disk is full)\n")


def test_the_backlog_is_bounded_and_keeps_the_newest(site, full, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "MOST_WAITING", 30)
    site.store.backlog = backlog.Backlog(site.store.database, site.store.people, site.store.sightings)
    full(True)
    ids = [record(site) for _ in range(35)]
    assert site.ids() == []
    full(False)
    site.store.backlog.store()
    assert site.ids() == ids[5:]
    assert "5 sightings were lost" in caplog.text


def test_someone_forgotten_meanwhile_is_not_stored_from_the_backlog(site, full):
    ada, _ = site.enrol("Ada"), site.enrol("Bo")
    full(True)
    _, bo, lookalike = record(site, "Ada"), record(site, "Bo"), record(site, likely=ada)
    full(False)
    site.store.erase.person(ada)
    site.store.backlog.close()
    assert site.ids() == [bo, lookalike]
    assert site.store.database.value("SELECT count(*) FROM faces") == 1


def test_a_full_events_file_does_not_end_a_live_run(site, small_disk, caplog, until):
    path = small_disk.outside / "events.jsonl"
    events = [site.event() for _ in range(60)]
    with event_lines(path, append=True, lossy=True) as emit:
        emit(events[0])
        until(path.read_bytes)
        fill(small_disk)
        for event in events[1:-1]:
            emit(event)
        until(lambda: caplog.text)
        assert not path.read_bytes().endswith(b"\n")
        (small_disk.outside / "filler").unlink()
        emit(events[-1])
    assert path.read_bytes().splitlines() == [event.json() for event in events]
    assert caplog.text.count("No space left on device") == 1


def test_a_full_events_file_ends_a_run_on_recordings(site, small_disk):
    fill(small_disk)
    path = small_disk.outside / "events.jsonl"
    with (
        pytest.raises(InputError, match=r"events\.jsonl: No space"),
        event_lines(path, append=False, lossy=False) as emit,
    ):
        emit(site.event())


def test_a_line_that_was_cut_off_does_not_spoil_the_next_run(site, tmp_path):
    path, event = tmp_path / "events.jsonl", site.event()
    path.write_text('{"type":"sigh')
    with event_lines(path, append=True, lossy=True) as emit:
        emit(event)
    assert path.read_bytes().splitlines() == [b'{"type":"sigh', event.json()]
