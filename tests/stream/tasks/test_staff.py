"""A staff list, ends of consent, and reports."""

import csv
import json
import shutil
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from recognizer.core.samples import orl_faces
from recognizer.errors import InputError
from stream.core.events import timestamp
from stream.core.times import parse_time

ORL = orl_faces()
LIST = (
    "First name,Surname,Employee ID,Photo,Consent until\n"
    'Søren,"O\'Neil, Jr",007,pics\\a.pgm,31.12.2099\n,,,,\nAda,King,8,,\n'
)


def place(folder, **photos):
    for name, subject in photos.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ORL[subject][0], folder / name)
    return folder


@pytest.mark.parametrize(
    "files",
    [
        {"King, Ada.pgm": "s11", "Bo.pgm": "s13", "IMG_0042.pgm": "s16"},
        {"clips/faces/King, Ada/1.pgm": "s11", "clips/faces/Bo/1.pgm": "s13", "clips/faces/train/1.pgm": "s16"},
        {".storage/train/King, Ada/1.pgm": "s11", ".storage/train/Bo/1.pgm": "s13", ".storage/matches/1.pgm": "s16"},
    ],
    ids=["flat", "Frigate", "Double Take"],
)
def test_folders_of_other_kinds_enrol_each_person(command, tmp_path, files):
    with command().api() as farface:
        assert set(farface.enroll_folder(place(tmp_path, **files)).added) == {"King, Ada", "Bo"}


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8", ","), ("utf-8-sig", ";"), ("utf-16", "\t")])
def test_a_list_reads_the_same_however_it_was_saved(command, tmp_path, encoding, separator):
    place(tmp_path, **{"pics/a.pgm": "s11", "King, Ada.pgm": "s13"})
    with (tmp_path / "staff.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(
            csv.reader([*LIST.splitlines(), "Bo,Gone,9,pics/a.pgm,2020-01-01"])
        )
    with command().api() as farface:
        result = farface.enroll_list(tmp_path / "staff.csv")
        found = [(each.name, each.outside_id, each.consent_ends) for each in farface.people()]
    assert found == [("Ada King", "8", None), ("Søren O'Neil, Jr", "007", datetime(2100, 1, 1).timestamp())]
    assert "line 5: their consent ended" in result.refused[0]


def test_what_is_ambiguous_is_refused_with_the_reason(command, tmp_path):
    (tmp_path / "staff.csv").write_text(LIST, "cp1252")
    with command().api() as farface, pytest.raises(InputError, match="CSV UTF-8"):
        farface.enroll_list(tmp_path / "staff.csv")
    with pytest.raises(InputError, match="day or the month first"):
        parse_time("03/04/2027", None)


def test_events_carry_the_id_and_the_end_of_consent_forgets(neural, material):
    name = material.enrolled[0]
    with neural.api() as farface:
        farface.set_details(name, outside_id="007")
        assert {event.outside_id for event in farface.watch(material.clip) if event.person == name} == {"007"}
        farface.store.people.set_details(1, "007", time.time() - 1)
    with neural.api() as farface:
        assert farface.store.people.named(name) is None
        assert not farface.store.database.value("SELECT 1 FROM sightings WHERE person_id = 1")


def test_days_are_local_also_when_the_clocks_go_back(site, command):
    ada, farface, berlin = site.enrol("=Ada"), command(), ZoneInfo("Europe/Berlin")
    midnight = datetime(2026, 10, 25, tzinfo=berlin).timestamp()
    for hours in (-0.5, 0.5, 24.5, 25.5):
        event = site.event("=Ada")
        event.start = event.end = timestamp(midnight + 3600 * hours)
        site.store.sightings.add(event, ada, None)
    options = "--data", site.data, "--timezone", "Europe/Berlin"
    [day] = map(json.loads, farface("report", "--day", "2026-10-25", "--json", *options).stdout.splitlines())
    assert (day["first"], day["last"], day["visits"]) == ("00:30:00", "23:30:00", 2)
    _, *days = csv.reader(farface("report", "--csv", *options).stdout.splitlines())
    assert [row[:2] for row in days] == [[f"2026-10-{day}", "'=Ada"] for day in (24, 25, 26)]
    listed = farface("sightings", "--since", "2026-10-25", "--until", "2026-10-25", "--json", *options).stdout
    assert [json.loads(line)["start"][11:] for line in listed.splitlines()] == [
        "23:30:00.000+01:00",
        "00:30:00.000+02:00",
    ]
    assert "2026-10-26 00:30:00" in farface("sightings", *options).stdout
