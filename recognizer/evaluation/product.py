"""Run a split through the gallery and the decision code that `run` and `identify` use, one camera at a time.

A data set's walk stands in for a track. Whom it shows plays no part.
"""

from dataclasses import replace

import numpy as np

from recognizer.adaptation.far_examples import far_row
from recognizer.adaptation.records import Shots
from recognizer.adaptation.visits import summarise
from recognizer.adaptation.weighing import Weighing
from recognizer.alignment import TEMPLATE
from recognizer.core.progress import Progress, reported
from recognizer.datasets.labelled import LabelledFace
from recognizer.decision.camera import CameraRecognizer
from recognizer.decision.stills import as_track
from recognizer.enrolment.gallery import Gallery
from recognizer.enrolment.portraits import Portrait
from recognizer.enrolment.templates import templates
from recognizer.evaluation.protocols import Split, grouped
from recognizer.evaluation.scoring import Scored, shrunk
from recognizer.faces import Array
from recognizer.photos import as_jpeg
from recognizer.profiles import Profile

SHOTS = 8  # of a walk, evenly spaced


def score(split: Split, size: int | None, adapt: bool, progress: Progress, profile: Profile, rate: float) -> Scored:
    names, owners = np.unique([shot.person for shot in split.gallery], return_inverse=True)
    portraits = [Portrait(as_jpeg(shot.crop()), TEMPLATE, shot.width) for shot in split.gallery]
    rows = [templates(profile, portrait) for portrait in reported(portraits, f"{split.name}: gallery", progress)]
    gallery, truth, scores, given = Gallery(profile.calibration, owners, np.array(rows)), [], [], []
    for camera, shots in grouped(split.probes, lambda shot: shot.camera).items():
        recognizer = CameraRecognizer(gallery, rate, adapt and bool(camera))  # photos come from no camera
        for number, walk in enumerate(reported(_walks(shots), f"{split.name} {camera}: probes", progress)):
            track = _track(profile, recognizer, [shrunk(shot, size) for shot in walk[:: 1 + len(walk) // SHOTS]])
            truth.append(walk[0].person)
            scores.append(_z_scores(gallery, recognizer, track))
            person = recognizer.conclude(str(number), track, None, {}, [])[0].person
            given.append("" if person is None else names[person])
    return Scored(split, names, np.array(truth), np.array(scores), np.array(given), {})


def _walks(shots: list[LabelledFace]) -> list[list[LabelledFace]]:
    """Recording by recording, and within each in a random order. A photo is a walk of its own."""
    walks = list(grouped(shots, lambda shot: (shot.sequence, shot.person if shot.sequence else id(shot))).values())
    order = np.random.default_rng(0).permutation(len(walks)).tolist()
    return sorted((walks[index] for index in order), key=lambda walk: walk[0].sequence)


def _track(profile: Profile, recognizer: CameraRecognizer, walk: list[LabelledFace]) -> Shots:
    crops, widths = [shot.crop() for shot in walk], np.array([shot.width for shot in walk])
    track = as_track(profile, crops[0], widths[0])
    if len(walk) > 1:
        track = Shots(profile.describe(crops, widths), widths, np.ones(len(walk)), track.colour)
    if conditions := recognizer.wants_far_example(track):
        return replace(track, far_row=far_row(profile.describer, profile.detector, crops, [], conditions))
    return track


def _z_scores(gallery: Gallery, recognizer: CameraRecognizer, track: Shots) -> Array:
    """To everyone: by their ensemble if they are on the shortlist, and else by their photos."""
    visit, matcher = summarise(track, gallery.calibration)[0], recognizer.memory.matcher
    scores = Weighing(gallery.calibration, visit.far).z_scores(
        matcher.domains.probe(visit)[0], gallery.sources(visit.far)
    )
    people, evidence = matcher.compare(visit)
    scores[people] = evidence.ensemble
    return scores
