"""enroll, identify, people and forget, as typed."""

import json
import os
import resource
import shutil
import struct
import subprocess
import sys
import tomllib
import unicodedata
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

from recognizer.core.samples import orl_faces
from stream.cli import main
from stream.storage import Store

ORL = orl_faces()


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Work in a folder of good and bad files."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(ORL["s10"][0], "good.pgm")
    shutil.copy(ORL["s11"][0], "enrolled.pgm")
    cv2.imwrite("blank.png", np.full((200, 200), 128, np.uint8))
    cv2.imwrite("two.png", np.pad(np.hstack([cv2.imread(ORL[name][0], 0) for name in ("s11", "s12")]), 40, "edge"))
    Path("cut.jpg").write_bytes(cv2.imencode(".jpg", cv2.imread("good.pgm"))[1].tobytes()[:1500])
    for name, content in {"empty.jpg": "", "text.jpg": "hello", "two\nlines.jpg": "", "text.mp4": "hello"}.items():
        Path(name).write_text(content)
    Path("nothing").mkdir()
    Path("faceless/Ada").mkdir(parents=True)
    shutil.copy("blank.png", "faceless/Ada")


@pytest.fixture
def typed(monkeypatch, capfd):
    """Return a function that runs a command in this process, which is quicker, and gives its status and output."""

    def run(command, *words):
        monkeypatch.setattr(os, "environ", command.environment.copy())
        monkeypatch.setattr(sys, "argv", command.line(*words))
        try:
            status = main() or 0
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


def contents(data):
    with Store(data) as store:
        return list(store.database.connection.iterdump())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("enroll absent", "absent: no such file or folder"),
        ("enroll nothing", "nothing: holds no photos"),
        ("enroll faceless", "blank.png: no face found"),
        ("enroll good.pgm", "say who this is with --name"),
        ("enroll --name Ada", "PATHS"),
        ("enroll --name= good.pgm", "a name needs"),
        ("enroll --name Ada nothing", "nothing: holds no photos"),
        ("enroll --name Ada good.pgm absent.jpg", "absent.jpg: no such file"),
        ("enroll --name Ada good.pgm empty.jpg", "empty.jpg: empty or not a photo"),
        ("enroll --name Ada good.pgm text.jpg", "text.jpg: empty or not a photo"),
        ("enroll --name Ada good.pgm two\nlines.jpg", r"two\nlines.jpg: empty or not a photo"),
        ("enroll --name Ada good.pgm cut.jpg", "cut.jpg: cannot be read (image file is truncated"),
        ("enroll --name Ada good.pgm text.mp4", "not a video"),
        ("enroll --name Ada good.pgm blank.png", "blank.png: no face found"),
        ("enroll --name Ada good.pgm two.png", "two.png: 2 faces found"),
        ("enroll --name Ada good.pgm enrolled.pgm", "already enrolled as ORL s11"),
        ("identify absent.jpg", "absent.jpg: no such file"),
        ("identify empty.jpg", "empty.jpg: empty or not a photo"),
        ("identify nothing", "nothing: cannot be read (Is a directory)"),
        ("identify blank.png --json", "blank.png: no face found"),
        ("identify good.pgm --data nothing", "nobody is enrolled"),
        ("people --data good.pgm", "cannot be used as the data folder"),
        ("people --config absent.toml", "absent.toml: No such file"),
        ("people --jsno", "--jsno"),
        ("forget ORLs13", "did you mean ORL s13?"),
        ("forget", "NAME"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(classic, typed, files, line, cause):
    before = contents(classic.data)
    status, out, err = typed(classic, *line.split(" "))
    assert status and not out
    assert err.startswith("farface: ") and err.count("\n") == 1 and cause in err
    assert contents(classic.data) == before


def test_identify_prints_a_line_for_each_face_and_goes_on_after_a_bad_photo(neural, typed, files):
    status, out, err = typed(neural, "identify", "blank.png", "two.png", "--json")
    left, right = sorted(map(json.loads, out.splitlines()), key=lambda face: face["box"])
    assert (status, err) == (1, "farface: blank.png: no face found\n")
    assert (left["photo"], left["person"], right["person"], right["reason"]) == ("two.png", "ORL s11", None, "stranger")
    assert left["score"] > 0.9 > 0.3 > right["score"]
    assert left["box"][0] == pytest.approx(48, abs=10) and right["box"][0] == pytest.approx(140, abs=10)


def test_stray_files_in_one_persons_folder_are_reported_and_the_rest_enrolled(command, typed, files):
    farface = command()
    for name in ("good.pgm", "text.jpg"):
        shutil.copy(name, "faceless")
    status, out, err = typed(farface, "enroll", "--name", "Ada", "faceless")
    assert (status, out) == (0, "Enrolled 1 photo of 1 person.\n")
    assert [line.split(": ")[1] for line in err.splitlines()] == [
        "skipped faceless/Ada/blank.png",
        "skipped faceless/text.jpg",
    ]
    assert typed(farface, "people", "--json")[1] == '{"name":"Ada","photos":1}\n'


def test_photos_and_folders_that_belong_to_nobody_are_reported(command, typed, files):
    Path("faceless/Alan").mkdir()
    shutil.copy("good.pgm", "faceless/Ada")
    shutil.copy("enrolled.pgm", "faceless/Grace.pgm")
    status, out, err = typed(command(), "enroll", "faceless")
    assert (status, out) == (0, "Enrolled 1 photo of 1 person.\n")
    assert "Grace.pgm: is in no person's sub-folder" in err and "Alan: holds no photos" in err


def test_a_face_under_a_second_name_is_pointed_out(neural, typed):
    assert typed(neural, "enroll", "--name", "Alan", ORL["s10"][0])[::2] == (0, "")
    status, _, err = typed(neural, "enroll", "--name", "Ada", ORL["s11"][3])
    assert status == 0 and "ORL s11 and Ada seem to have the same face" in err


def test_a_name_in_any_script_is_listed_and_forgotten_whatever_the_locale(command, files):
    farface, name = command(), "Zoë 김"
    farface.environment |= {"PYTHONIOENCODING": "ascii"}
    with farface.api() as api:
        api.enroll(name, "good.pgm")
    assert farface("people").stdout == f"{name}\t1 photo\n"
    farface("forget", unicodedata.normalize("NFD", name))
    with farface.api() as api:
        assert api.people() == []


def claimed_png(path, side):
    """A small file that decodes to a huge white picture."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header, rows = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0), (b"\0" + b"\xff" * (side // 8)) * side
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows, 1)))
    return path


def test_photos_past_the_limits_are_refused_under_a_cap_on_memory_and_time(neural, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (800_000_000,) * 2)  # the smaller picture, decoded, would need more
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    face = np.pad(cv2.resize(cv2.imread(ORL["s11"][0], 0), (46, 56), interpolation=cv2.INTER_AREA), 6)
    cv2.imwrite(tmp_path / "crowd.png", np.tile(face, (15, 20)))
    photos = [claimed_png(tmp_path / "huge.png", 15_000), claimed_png(tmp_path / "vast.png", 20_000)]
    process = neural.start("identify", *photos, tmp_path / "crowd.png", ORL["s11"][3], preexec_fn=cap)
    out, err = process.communicate(timeout=120)
    assert process.returncode == 1 and out.split("\t")[1] == "ORL s11"
    assert err.replace(f"farface: {tmp_path}/", "").splitlines() == [
        "huge.png: more than 120 megapixels",
        "vast.png: more than 120 megapixels",
        "crowd.png: more than 200 faces in one photo",
    ]


@pytest.mark.parametrize("words", [["--help"], ["run", "--help"], ["evaluate", "--help"]])
def test_help_imports_nothing_heavy(words):
    line = [sys.executable, "-X", "importtime", Path(sys.executable).with_name("farface"), *words]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Usage: farface" in done.stdout and "cyclopts" in imported
    assert not imported & {"numpy", "cv2", "av", "zmq", "PIL", "fastapi"}


def test_the_version_is_the_projects(command):
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    assert command()("--version").stdout.strip() == project["version"]
