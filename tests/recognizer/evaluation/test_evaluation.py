"""Data sets, protocols and metrics, on the ORL faces laid out as each data set is."""

import json
import shutil
import tarfile

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.core.progress import silent
from recognizer.core.roc import equal_error_rate, equal_error_threshold
from recognizer.core.samples import orl_faces
from recognizer.datasets.chokepoint import CROP_EYES, parse_truth, read_crops, read_truth
from recognizer.datasets.folder import read_folder
from recognizer.datasets.scface import read_scface
from recognizer.describer import Describer
from recognizer.errors import InputError
from recognizer.evaluation import cotransfer_paper, kda_paper, protocols
from recognizer.evaluation.metrics import ranks, rate
from recognizer.evaluation.replay import read_events, score_replay
from recognizer.evaluation.report import table, write_report
from recognizer.evaluation.summary import Product, evaluate
from recognizer.models import ModelStore
from recognizer.profiles import Profile

CLASSIC = Profile("classic", ModelStore())
PAPER = Describer.load("classic", ModelStore())
SEQUENCES = ("S1_C1", "S2_C2", "S3_C3", "S4_C1")
XML = """<!DOCTYPE GroundTruth>
<dataset name="P2E_S1_C2">
 <frame number="00000009"/>
 <frame number="00000010"><person id="0003"><leftEye x="100" y="50"/><rightEye x="120" y="50"/></person></frame>
 <frame number="00000011"><person id="0003"><leftEye x="101" y="51"/></person></frame>
 <frame number="00000100"><person id="0004"><leftEye x="100" y="50"/><rightEye x="120" y="50"/></person></frame>
 <frame number="00000900"><person id="0003"><leftEye x="100" y="50"/><rightEye x="120" y="50"/></person></frame>
</dataset>
"""


@pytest.fixture(scope="module")
def chokepoint(orl_crops, tmp_path_factory):
    root, (crops, labels) = tmp_path_factory.mktemp("chokepoint"), orl_crops
    for number, name in enumerate([name for name in np.unique(labels) if (labels == name).sum() >= 4][:8]):
        for sequence, crop in zip(SEQUENCES, crops[labels == name], strict=False):
            folder = root / f"P1E_{sequence}" / f"{number:04}"
            folder.mkdir(parents=True)
            (folder / ".directory").touch()
            cv2.imwrite(str(folder / "00000001.pgm"), cv2.resize(crop[12:, 6:106, 0], (96, 96)))
    return root


def test_an_archive_a_folder_and_both_together_give_the_same_crops(chokepoint, tmp_path):
    both = shutil.copytree(chokepoint, tmp_path / "both")
    with tarfile.open(both / "P1E.tar.xz", "w:xz") as archive:
        archive.add(chokepoint, ".")
    (both / "P2E_S5.tar.xz").write_bytes(b"whole frames, which are not opened")
    (both / "P1E_S1_C1/0001/00000002.pgm").touch()
    collections = [read_crops(root) for root in (chokepoint, both / "P1E.tar.xz", both)]
    plain, packed, mixed = ([(s.sequence, s.person, s.image.tobytes()) for s in c.shots] for c in collections)
    assert plain == packed == mixed
    assert len(plain) == 32
    assert np.array_equal(collections[0].shots[0].landmarks, CROP_EYES)
    assert [len(collection.skipped) for collection in collections] == [0, 0, 1]


@pytest.mark.parametrize(("name", "counts"), [("paper", (16, 16, 0)), ("single-photo", (4, 12, 12))])
def test_protocols_keep_gallery_and_probes_apart(chokepoint, name, counts):
    [split] = protocols.CHOKEPOINT[name](read_crops(chokepoint).shots)
    assert not {shot.sequence for shot in split.gallery} & {shot.sequence for shot in split.probes}
    figures = evaluate([split], PAPER, size=24)["splits"]["P1E"]
    assert (figures["gallery"], figures["probes"], figures["strangers"]) == counts
    assert figures["cmc"][0] == figures["rank1"] > 0.6
    assert figures["cmc"][-1] == 1


def test_verification_sets_each_groups_threshold_on_the_other_and_reports_it(chokepoint, tmp_path):
    summary = evaluate(protocols.verification(read_crops(chokepoint).shots), PAPER)
    assert len(summary["splits"]) == 4
    assert summary["half_total_error"].keys() == {"G1", "G2"}
    assert max(summary["half_total_error"].values()) < 0.3
    write_report(summary, tmp_path)
    assert json.loads((tmp_path / "summary.json").read_text()) == summary
    assert table(summary) in (tmp_path / "index.html").read_text()
    assert cv2.imread(str(tmp_path / "plots.png")).std() > 0


def test_a_copy_with_no_probes_is_refused(chokepoint, tmp_path):
    with pytest.raises(InputError, match="too little data"):
        evaluate(protocols.camera_one(read_crops(chokepoint / "P1E_S1_C1").shots), PAPER)
    with pytest.raises(InputError, match="no ChokePoint face crops"):
        read_crops(tmp_path)


def place(photo, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".jpg", cv2.imread(str(photo)))[1])


def test_scface_is_read_with_or_without_camera_folders_and_without_infrared(tmp_path):
    for number, photos in enumerate([own for own in orl_faces().values() if len(own) > 3][:3], 1):
        place(photos[0], tmp_path / f"mugshot_frontal_cropped_all/00{number}_frontal.JPG")
        place(photos[1], tmp_path / f"surveillance_cameras_distance_1/cam_2/00{number}_cam2_1.jpg")
        place(photos[2], tmp_path / f"surveillance_cameras_distance_3/00{number}_cam5_3.jpg")
        place(photos[3], tmp_path / f"surveillance_cameras_distance_3/00{number}_cam7_3.jpg")
    collection = read_scface(tmp_path, CLASSIC.detector)
    assert len(collection.shots) + len(collection.skipped) == 9
    summary = evaluate(protocols.mugshots(collection.shots), PAPER)
    assert list(summary["splits"]) == ["distance 1", "distance 3"]
    assert summary["rank1"] > 0.6


def test_a_folder_per_person_reads_the_same_from_a_tar(tmp_path):
    for name, count in [("s1", 2), ("s2", 2), ("s3", 1)]:
        for index, photo in enumerate(orl_faces()[name][:count]):
            place(photo, tmp_path / "people" / name / f"{index}.jpg")
    (tmp_path / "people/s1/broken.jpg").touch()
    with tarfile.open(tmp_path / "people.tar", "w") as archive:
        archive.add(tmp_path / "people", "people")
    collections = [read_folder(tmp_path / name, CLASSIC.detector) for name in ("people", "people.tar")]
    first, second = (evaluate(protocols.first_photo(c.shots), PAPER) for c in collections)
    assert first == second
    assert [first["splits"]["all"][count] for count in ("people", "probes", "strangers")] == [2, 2, 1]
    assert all("broken.jpg" in collection.skipped[0] for collection in collections)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ground_truth_is_read_as_people_save_it(tmp_path, encoding):
    (tmp_path / "P2E_S1_C2.1.xml").write_bytes(XML.replace("\n", "\r\n").encode(encoding))
    labels = read_truth(tmp_path)["P2E_S1_C2.1"]
    assert [(label.frame, label.person, len(label.eyes)) for label in labels[:2]] == [(10, "0003", 2), (11, "0003", 1)]


@given(st.integers(0, len(XML)), st.text(max_size=3))
def test_damaged_ground_truth_gives_labels_or_an_input_error(position, junk):
    try:
        labels = parse_truth((XML[:position] + junk + XML[position + 2 :]).encode(), "a.xml")
    except InputError as error:
        assert str(error).startswith("a.xml is not")
    else:
        assert len(labels) <= 4


def test_a_replay_is_scored_by_visit_and_a_withdrawn_name_still_counts(tmp_path):
    def event(kind, number, person, x=90):
        fields = {"type": kind, "camera": "P2E_S1_C2.1", "frame": 0, "file": f"{number:08}.jpg", "person": person}
        return json.dumps(fields | {"box": [x, 35, 45, 55]})

    lines = [event("sighting", 12, "ID0003"), event("identified", 100, "ID0003"), event("sighting", 100, None)]
    lines += [event("sighting", 900, "ID0003", x=400), '{"type": "drift"}']
    (tmp_path / "events.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    truth = {"P2E_S1_C2.1": parse_truth(XML.encode(), ""), "P2E_S1_C2.2": []}
    summary = score_replay(read_events(tmp_path / "events.jsonl"), truth, ["ID0003"])
    assert [summary[key] for key in ("visits", "enrolled_visits", "unlabelled_sightings")] == [3, 2, 1]
    assert [summary[key] for key in ("seen", "named", "wrong")] == pytest.approx([2 / 3, 1 / 2, 1 / 3])


def test_the_equal_error_rate_agrees_with_theory():
    genuine, impostor = np.random.default_rng(0).normal([[2], [0]], 1, (2, 5000))
    assert equal_error_rate(genuine, impostor) == pytest.approx(0.1587, abs=0.01)


def test_separable_scores_get_a_threshold_in_the_middle_of_their_gap():
    assert equal_error_threshold(np.array([6.0, 7]), np.array([1.0, 2])) == 4


def test_a_tie_is_not_rank_one():
    assert ranks(np.array([[1, 1, 0], [2, 1, 0]]), np.array([0, 0])).tolist() == [2, 1]


def test_intervals_widen_when_the_errors_belong_to_few_people():
    hits = np.arange(1000) >= 100
    spread, clustered = rate(hits, np.arange(1000) % 20), rate(hits, np.arange(1000) // 50)
    assert clustered.low < spread.low - 0.05
    assert rate(np.ones(20, bool), np.arange(20)).low < 0.9


def test_the_classic_profile_meets_its_target_on_the_papers_protocol(shared):
    shots = read_crops(shared / "data/chokepoint/P2E.tar.xz").shots
    assert evaluate(protocols.camera_one(shots), PAPER)["rank1"] >= 0.97


def test_by_default_the_products_own_decisions_are_measured(chokepoint, models):
    splits, parts = protocols.single_photo(read_crops(chokepoint).shots), Profile("neural", ModelStore(models))
    strict, usual = (evaluate(splits, Product(parts, rate), size=20) for rate in (1e-6, 0.01))
    assert strict["splits"]["P1E"]["named"] < usual["splits"]["P1E"]["named"] <= usual["rank1"]
    assert usual["splits"]["P1E"]["wrong"] <= 0.1 and "wrong" in table(usual)


def test_both_papers_tables_are_made(chokepoint, shared, monkeypatch):
    rows = {row["Variant"]: row for row in kda_paper.table(read_crops(chokepoint).shots, [], silent)}
    assert float(rows["Full"]["P1E"]) > float(rows["EDA1, literal pairing"]["P1E"])
    monkeypatch.setattr(cotransfer_paper, "SPLITS", 2)
    people = cotransfer_paper.people_of(read_crops(shared / "data/chokepoint/P2E.tar.xz").shots)[:16]
    rank1 = {
        row["Method"]: float(row["16 px"].split()[0]) for row in cotransfer_paper.table(people, people, (16,), silent)
    }
    assert rank1["Per person"] > max(rank1["Fusion"] + 5, rank1["Per person, before learning"])
