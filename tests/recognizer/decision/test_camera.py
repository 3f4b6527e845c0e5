"""The decision rule and what a camera learns, on London faces filmed by the simulator."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.adaptation import drift, memory
from recognizer.adaptation.far_examples import far_row
from recognizer.adaptation.records import Remembered, Shots
from recognizer.adaptation.visits import summarise
from recognizer.alignment import TEMPLATE, align
from recognizer.decision.camera import CameraRecognizer
from recognizer.decision.denials import Denials
from recognizer.detection.quality import detail_width
from recognizer.detection.stills import find_faces
from recognizer.enhancement.degradation import degrade
from recognizer.enhancement.simulation import as_filmed
from recognizer.enrolment.gallery import Gallery
from recognizer.enrolment.portraits import portrait_from_photo
from recognizer.enrolment.subject import find_subject
from recognizer.enrolment.templates import templates
from recognizer.models import ModelStore
from recognizer.photos import read_photo
from recognizer.priors.calibration import FAR_WIDTH
from recognizer.profiles import Profile

ENROLLED, PEOPLE = 12, 24
RATE, LAX = 0.01, 0.2
LOOK_ALIKE, RESEMBLED = 18, 9  # one of the closest pairs in the set
LONDON_WIDTH = 145  # px


class Studio:
    """People 1 to 12 are enrolled from their neutral photo. Everyone visits with their smiling one."""

    def __init__(self, profile, folders):
        self.profile, self.random = profile, np.random.default_rng(0)
        self.neutral, self.smiling = (
            {n: self._crop(folder / f"{look}_front.jpg") for n, folder in enumerate(folders, 1)}
            for look in ("neutral", "smiling")
        )
        portraits = [
            portrait_from_photo(*find_subject(profile, read_photo(f / "neutral_front.jpg"))[:2])
            for f in folders[:ENROLLED]
        ]
        self.templates = np.array([templates(profile, portrait, 8) for portrait in portraits])
        self.far = {person: [self.filmed(person) for _ in range(2)] for person in self.smiling}

    def _crop(self, path):
        image = read_photo(path)
        return align(image, find_faces(self.profile.detector, image)[0].landmarks)

    def shots(self, crops, width=LONDON_WIDTH):
        rows = self.profile.describe(crops, [width] * len(crops))
        return Shots(rows, np.array([detail_width(crop, width) for crop in crops]), np.ones(len(crops)), colour=0.3)

    def near(self, person, look="smiling"):
        return self.shots([getattr(self, look)[person]] * 2)

    def filmed(self, person):
        return self.shots([as_filmed(self.smiling[person], TEMPLATE, 24, self.random) for _ in range(5)], 24)

    def camera(self, adapt=True, people=ENROLLED, rate=RATE, **stored):
        gallery = Gallery(self.profile.calibration, np.arange(1, people + 1), self.templates[:people])
        return CameraRecognizer(gallery, rate, adapt, **stored)

    def evidence(self, shots):
        return summarise(shots, self.profile.calibration)[0].to_arrays()

    def walk_up(self, camera, person):
        """A near visit, with the far example that the camera asks for."""
        shots, parts = self.near(person), self.profile
        if conditions := camera.wants_far_example(shots):
            afar = far_row(parts.describer, parts.detector, [self.smiling[person]], [], conditions)
            shots = dataclasses.replace(shots, far_row=afar)
        return camera.conclude(f"near-{person}", shots, None, {}, [])

    def walk_past(self, camera, rounds=(0,), people=range(1, PEOPLE + 1)):
        """Yield each visit's key and person, then what `conclude` returns."""
        for number, round_ in enumerate(rounds):
            for person in people:
                key = f"{number}-{person}"
                yield key, person, *camera.conclude(key, self.far[person][round_], None, {}, [])


@pytest.fixture(scope="module")
def studio(shared, models):
    return Studio(Profile("neural", ModelStore(models)), sorted((shared / "data/london").iterdir())[:PEOPLE])


@pytest.mark.parametrize("people", [1, ENROLLED])
def test_enrolled_people_are_named_from_one_photo_and_strangers_are_not(studio, people):
    camera = studio.camera(people=people)
    names = {person: camera.judge(studio.near(person), {}).person for person in studio.far}
    assert names == {person: person if person <= people else None for person in names}


def test_small_faces_are_named_and_never_wrongly_however_often_they_pass(studio):
    visits = [(person, verdict.person) for _, person, verdict, *_ in studio.walk_past(studio.camera(), [0, 1] * 4)]
    assert all(name in (None, person) for person, name in visits)
    assert np.mean([name == person for person, name in visits if person <= ENROLLED]) > 0.6


def test_a_face_too_small_to_tell_is_unusable(studio):
    assert studio.camera().judge(studio.shots([studio.smiling[1]], width=9), {}).reason == "unusable"


def test_a_large_blurred_face_counts_as_small_and_gets_no_wrong_name(studio):
    for person, crop in studio.smiling.items():
        shots = studio.shots([degrade(crop, 12, sigma=3)])
        assert shots.widths[0] < FAR_WIDTH
        verdict = studio.camera().judge(shots, {})
        assert verdict.person in (None, person)


def test_of_a_far_faces_shots_those_with_longer_vectors_count_for_more(studio):
    shots, calibration = studio.far[1][0], studio.profile.calibration

    def likeness_to_first(lengths):
        visit, _ = summarise(dataclasses.replace(shots, lengths=np.array(lengths, float)), calibration)
        return visit.row @ shots.rows[0]

    assert likeness_to_first([9, 6, 6, 6, 6]) > likeness_to_first([6] * 5) == likeness_to_first([0] * 5)


def test_a_name_goes_to_one_face_in_view_unless_the_other_is_a_mere_reflection(studio):
    camera, shots = studio.camera(), studio.near(3)
    strength = camera.judge(shots, {}).strength
    assert camera.judge(shots, {3: strength}).reason == "ambiguous"
    assert camera.judge(shots, {3: strength - 4}).person == 3


def test_one_face_enrolled_under_two_names_gets_neither(studio):
    gallery = Gallery(studio.profile.calibration, np.arange(1, 5), studio.templates[[0, 1, 2, 2]])
    verdict = CameraRecognizer(gallery, RATE).judge(studio.near(3), {})
    assert (verdict.person, verdict.reason) == (None, "ambiguous")


def test_someone_who_crosses_a_track_is_left_out_of_it(studio):
    shots = studio.shots([studio.smiling[20], studio.smiling[2], studio.smiling[2], studio.smiling[2]])
    verdict = studio.camera().judge(shots, {})
    assert verdict.person == 2
    assert verdict.best_shot > 0


def test_a_rejected_look_alike_loses_the_name_and_its_owner_keeps_it(studio):
    rejection = Remembered("a", studio.evidence(studio.near(LOOK_ALIKE, "neutral")), not_person=RESEMBLED)
    assert studio.camera(rate=LAX).judge(studio.near(LOOK_ALIKE), {}).person == RESEMBLED
    for adapt in (True, False):
        camera = studio.camera(adapt, rate=LAX, denials=Denials(studio.profile.calibration, [rejection]))
        assert camera.judge(studio.near(LOOK_ALIKE), {}).reason == "rejected"
        assert camera.judge(studio.near(RESEMBLED), {}).person == RESEMBLED


def test_a_correction_names_the_next_visit_and_nobody_else(studio):
    camera = studio.camera(memory=[Remembered("a", studio.evidence(studio.near(20, "neutral")), person=4)])
    names = {person: camera.judge(studio.near(person), {}).person for person in range(ENROLLED + 1, PEOPLE + 1)}
    assert {person: name for person, name in names.items() if name} == {20: 4}


def test_strangers_alone_never_become_anyone(studio):
    strangers = [person for person in studio.far if person > ENROLLED]
    assert {verdict.person for _, _, verdict, *_ in studio.walk_past(studio.camera(), [0, 1] * 5, strangers)} == {None}


def test_a_restart_changes_no_verdict(studio):
    camera, remembered = studio.camera(), []
    for key, _, _, evidence, update in studio.walk_past(camera):
        remembered.append(Remembered(key, evidence))
        assert not update.dropped
    restarted = studio.camera(memory=remembered)
    assert [each[2] for each in studio.walk_past(restarted, [1])] == [each[2] for each in studio.walk_past(camera, [1])]


def test_without_adaptation_nothing_is_learnt_or_used(studio):
    camera = studio.camera(
        adapt=False, memory=[Remembered(str(p), studio.evidence(studio.far[p][1])) for p in studio.far]
    )
    visits = list(studio.walk_past(camera))
    assert {update for *_, update in visits} == {None}
    assert [each[2] for each in visits] == [studio.camera().judge(studio.far[p][0], {}) for p in studio.far]


def test_memory_is_bounded_and_a_regular_cannot_crowd_out_the_rest(studio, monkeypatch):
    monkeypatch.setattr(memory, "CAPACITY", 48)
    camera, kept = studio.camera(), set()
    for key, person in [*((f"once-{p}", p) for p in studio.far), *((f"regular-{n}", 1) for n in range(100))]:
        update = camera.conclude(key, studio.far[person][0], None, {}, [])[2]
        kept = (kept | {key}) - set(update.dropped)
        assert len(kept) <= 48
    assert {f"once-{person}" for person in range(2, PEOPLE + 1)} <= kept


def test_infrared_visits_are_a_domain_of_their_own(studio):
    camera = studio.camera()
    list(studio.walk_past(camera))
    day = studio.far[1][1]
    assert camera.memory.matcher.domains.probe(summarise(day, studio.profile.calibration)[0])[1] > PEOPLE / 2
    night = dataclasses.replace(day, colour=0)
    assert camera.memory.matcher.domains.probe(summarise(night, studio.profile.calibration)[0])[1] == 0


def test_people_who_have_walked_up_stand_out_more_from_strangers_when_far(studio):
    taught = studio.camera()
    *_, (*_, update) = (studio.walk_up(taught, person) for person in studio.far)
    assert update.known_from_afar == list(range(1, ENROLLED + 1))
    after, gains = {}, {}
    for person, (shots, _) in studio.far.items():
        after[person] = taught.judge(shots, {})
        evidence = taught.memory.matcher.compare(summarise(shots, studio.profile.calibration)[0])[1]
        gains[person <= ENROLLED, person] = evidence.ensemble.max() - evidence.source.max()
    enrolled, strangers = (np.mean([gains[key] for key in gains if key[0] == kind]) for kind in (True, False))
    assert enrolled > strangers + 0.3
    assert all(after[person].person in (person, None) for person in studio.far)
    assert sum(after[person].person == person for person in after) >= ENROLLED - 1


def test_a_look_alike_who_keeps_coming_matches_no_better(studio):
    camera, shots = studio.camera(), studio.near(LOOK_ALIKE)
    list(studio.walk_past(camera))
    scores = [camera.conclude(f"again-{number}", shots, None, {}, [])[0].score for number in range(20)]
    assert max(scores[1:]) <= scores[0] + 0.02


def test_a_rejection_withdraws_a_label(studio):
    visits = [Remembered(str(person), studio.evidence(studio.near(person))) for person in studio.far]
    assert studio.camera(memory=visits).memory.matcher.labels.people[2] == 2  # the index of person 3
    visits[2] = dataclasses.replace(visits[2], not_person=3)
    labels = studio.camera(memory=visits).memory.matcher.labels
    assert 2 not in labels.people and labels.withdrawn[2]


def test_a_near_face_is_judged_by_the_far_visits_too(studio):
    def strength(visits):
        remembered = [Remembered(str(p), studio.evidence(studio.far[p][0])) for p in range(2, 2 + visits)]
        return studio.camera(memory=remembered).judge(studio.near(1), {}).strength

    assert 0 < strength(PEOPLE - 1) != strength(0)


def test_a_look_alike_matches_worse_once_the_real_person_has_passed(studio):
    remembered = [Remembered(str(p), studio.evidence(studio.near(p))) for p in studio.far if p != LOOK_ALIKE]
    camera = studio.camera(memory=remembered)
    assert camera.judge(studio.near(LOOK_ALIKE), {}).score < studio.camera().judge(studio.near(LOOK_ALIKE), {}).score
    assert camera.judge(studio.near(RESEMBLED), {}).person == RESEMBLED


def test_a_moved_camera_drops_what_it_had_learnt(studio):
    camera = studio.camera()
    assert not any(update.dropped for *_, update in studio.walk_past(camera, [0, 1]))
    offset = studio.random.normal(0, 0.04, studio.templates.shape[-1])
    updates = [
        camera.conclude(f"moved-{person}", Shots(far.rows + offset, far.widths, far.quality, 0.3), None, {}, [])[2]
        for person, (far, _) in studio.far.items()
    ]
    assert updates[-1].summary.drifts >= 1
    assert "0-1" in {key for update in updates for key in update.dropped}


def test_one_face_that_keeps_coming_is_no_drift():
    cosines = np.eye(40)
    cosines[-drift.RECENT :, -drift.RECENT :] = 0.9
    assert not drift.has_drifted(cosines, same_face=0.5)


@given(rate=st.floats(1e-6, 0.1), far=st.floats(0, 1))
def test_the_false_name_rate_moves_the_threshold_both_ways(studio, rate, far):
    least = studio.profile.calibration.calibrator.least_chance
    assert 0 < least(2 * rate, far) < least(rate, far) < least(rate / 2, far) < 1
