"""The experiment of Bhatt et al. on the LFW subset and on ChokePoint crops. Prints the tables of docs/cotransfer.md:

    python benchmarks/cotransfer_paper.py ../shared/data [--development]

Choose settings with --development, which uses another portal and other splits.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy import stats

from cotransfer import CoTransfer, Pairs
from cotransfer.trusted import MOST_IMPOSTORS
from recognizer.alignment import CROP
from recognizer.datasets.archives import walk
from recognizer.datasets.chokepoint import read_crops
from recognizer.datasets.labelled import Collection
from recognizer.detection.yunet import YuNet
from recognizer.models import ModelStore
from recognizer.regional import FACE, chi_square, regional_lpq, regional_sift

GALLERY_SIZE = 72  # px
PROBE_SIZES = (48, 32, 24, 16)  # px
SPLITS = 10
TRAINING_SHARE = 0.35  # of the people; the paper has 100 of 337 and 50 of 130
LABELLED_SHARE = 0.4  # of the training people, whose small probes are labelled too, as in the paper
TRACK_LEAD = 0.3  # margins by which a track's best match must beat its second best to label its frames


def lfw(data):
    """For each person with several photos: the first as gallery, and each of the others as a track of one shot."""
    detector, photos, people = YuNet(ModelStore(data / "models")), defaultdict(list), []
    for name, content in sorted(walk(data / "lfw-subset.tar")):
        photos[name.parent.name].append(content)
    for person, own in photos.items():
        collection = Collection()
        for content in own if len(own) > 1 else []:
            collection.add_photo(detector, content, person, person)
        if len(shots := collection.shots) > 1:
            people.append((shots[0].crop(), [[shot.crop()] for shot in shots[1:]]))
    return people


def chokepoint(data, portal):
    """For each person: one crop of session 1 as gallery, and each walk past a camera in later sessions as a track."""
    walks = defaultdict(lambda: defaultdict(list))
    for shot in read_crops(data / f"chokepoint/{portal}.tar.xz").shots:
        walks[shot.person][shot.sequence].append(shot)
    people = []
    for own in walks.values():
        first = own[f"{portal}_S1_C2"]
        tracks = [[shot.crop() for shot in shots[::3]] for sequence, shots in own.items() if "_S1_" not in sequence]
        people.append((first[len(first) // 2].crop(), tracks))
    return people


def shrunk(crop, size):
    """The crop with its face held in `size` x `size` pixels."""
    side = round(size * CROP / crop[FACE].shape[0])
    small = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (CROP, CROP), interpolation=cv2.INTER_CUBIC)


@dataclass
class Comparisons:
    tracks: list[tuple[int, np.ndarray]]  # the person's index in the gallery, and (views, shots, gallery, regions)
    people: int

    @classmethod
    def of(cls, people, size):
        views = regional_lpq, regional_sift
        galleries = {view: np.array([view(shrunk(photo, GALLERY_SIZE)) for photo, _ in people]) for view in views}

        def distances(track):
            return np.array([[chi_square(view(shrunk(c, size)), galleries[view]) for c in track] for view in views])

        return cls([(i, distances(track)) for i, (_, tracks) in enumerate(people) for track in tracks], len(people))

    def among(self, seen, enrolled, random):
        """The shuffled tracks of the people `seen` against those `enrolled`, and (probes, gallery) true labels."""
        chosen = [(person, distances[:, :, enrolled]) for person, distances in self.tracks if person in seen]
        random.shuffle(chosen)
        genuine = np.array([enrolled == person for person, distances in chosen for _ in distances[0]])
        # A probe's mean distance to the gallery tells of its pose and blur, not of who it is.
        return [distances - distances.mean(axis=2, keepdims=True) for _, distances in chosen], genuine


def labelled(tracks, genuine, random):
    genuine = genuine.ravel()
    rows = np.concatenate([np.flatnonzero(genuine), random.permutation(np.flatnonzero(~genuine))[:MOST_IMPOSTORS]])
    return Pairs.of(*np.concatenate(tracks, axis=1).reshape(2, len(genuine), -1)[:, rows], genuine[rows])


def algorithm_1(model, track, truth, random):
    """The paper's method, one probe at a time. Only a probe's best match may be called genuine."""
    labels = []
    for probe in track.swapaxes(0, 1):
        scores = model.view_scores(*probe)
        best = scores == scores.max(axis=1, keepdims=True)
        labels.append(model.learn_unlabelled(*probe, may_be_genuine=best.all(0), may_be_impostor=~best.any(0)))
    return np.stack(labels, axis=1)


def track_labels(model, track, truth, random):
    """Where both views clearly agree on a whole track, its name labels all its shots, the hard ones too."""
    scores = model.view_scores(*track.mean(axis=1))
    second, best = np.sort(scores.mean(axis=0))[-2:]
    if scores[0].argmax() != scores[1].argmax() or best - second < TRACK_LEAD:
        return np.zeros(track.shape[:3])
    return teach(model, track, scores[0] == scores[0].max(), random, trust=False)


def true_labels(model, track, truth, random):
    """What no pseudo-label can be expected to beat."""
    return teach(model, track, truth, random, trust=True)


def teach(model, track, genuine, random, trust):
    for probe in track.swapaxes(0, 1):
        model.learn_labelled(Pairs.of(*probe, genuine)[random.permutation(len(genuine))], trust=trust)
    return np.broadcast_to(np.where(genuine, 1, -1), track.shape[:3])


def one_split(sharp, small, tested, seed):
    """Train on some people of `sharp` and `small`. Test on the rest, or on everyone if `tested` is other data."""
    random = np.random.default_rng(seed)
    training, test = np.split(random.permutation(sharp.people), [round(TRAINING_SHARE * sharp.people)])
    source = labelled(*sharp.among(training, training, random), random)
    target = labelled(*small.among(training[: round(LABELLED_SHARE * len(training))], training, random), random)
    test = test if tested is small else np.arange(tested.people)
    tracks, genuine = tested.among(test, test, random)
    views, answers = np.concatenate(tracks, axis=1), labelled(tracks, genuine, random)

    def rank1(scores):
        return 100 * genuine[range(len(genuine)), scores.argmax(axis=1)].mean()

    start = CoTransfer.fit(source, target)
    lpq, sift = start.view_scores(*views)
    result = {"LPQ": rank1(lpq), "SIFT": rank1(sift), "Fusion": rank1(lpq + sift)}
    result["Oracle"] = rank1(CoTransfer.fit(answers, answers).decision_function(*views))
    for learn in (algorithm_1, track_labels, true_labels):
        model, scores, labels = CoTransfer.from_arrays(start.to_arrays()), [], []
        for track in tracks:  # each is scored before it is learnt from
            truth = genuine[len(scores)] if learn is true_labels else None
            scores.extend(model.decision_function(*track))
            labels.append(learn(model, track, truth, random))
        labels = np.concatenate(labels, axis=1)
        right = (labels > 0) == genuine
        result[learn] = {
            "rank1": rank1(np.array(scores)),
            "all": right[labels != 0],
            "genuine": right[labels > 0],
            "weights": [learner.ensemble.target_weight for learner in model.learners],
        }
    return result


def accuracy_row(splits):
    row = {name: f"{np.mean([split[name] for split in splits]):.1f}" for name in ("LPQ", "SIFT", "Fusion")}
    for name, learn in (("Co-transfer", algorithm_1), ("Track labels", track_labels), ("True labels", true_labels)):
        rank1 = np.array([split[learn]["rank1"] for split in splits])
        gains = rank1 - [split["Fusion"] for split in splits]
        interval = stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)
        row[name] = f"{rank1.mean():.1f} ({gains.mean():+.1f} ± {interval:.1f})"
    return row | {"Oracle": f"{np.mean([split['Oracle'] for split in splits]):.1f}"}


def labels_row(splits):
    row = {}
    for name, learn in (("Co-transfer", algorithm_1), ("Track labels", track_labels)):
        every, genuine = (np.concatenate([split[learn][kind] for split in splits]) for kind in ("all", "genuine"))
        weights = np.mean([split[learn]["weights"] for split in splits], axis=0)
        row[f"{name}: all"] = f"{100 * every.mean():.1f}"
        row[f"{name}: genuine"] = f"{100 * genuine.mean():.1f} of {len(genuine) / len(splits):.0f}"
        row[f"{name}: weights"] = "{:.2f}, {:.2f}".format(*weights)
    return row


def print_table(rows):
    print("\n|", " | ".join(rows[0]), "|\n|" + "---|" * len(rows[0]))
    for row in rows:
        print("|", " | ".join(row.values()), "|")


def main(data, development):
    cv2.setNumThreads(1)
    portal, first_seed = ("P1E", 100) if development else ("P2E", 0)
    compared = {}
    for name, people in (("LFW", lfw(data)), (portal, chokepoint(data, portal))):
        print(f"{name}: {len(people)} people, {sum(len(track) for _, own in people for track in own)} probes")
        compared |= {(name, size): Comparisons.of(people, size) for size in (GALLERY_SIZE, *PROBE_SIZES)}
    accuracy, labels = [], []
    for train, test in (("LFW", "LFW"), (portal, portal), ("LFW", portal)):
        for size in PROBE_SIZES:
            parts = compared[train, GALLERY_SIZE], compared[train, size], compared[test, size]
            splits = [one_split(*parts, seed) for seed in range(first_seed, first_seed + SPLITS)]
            case = {"Train": train, "Test": test, "px": str(size)}
            accuracy.append(case | accuracy_row(splits))
            labels.append(case | labels_row(splits))
    print_table(accuracy)
    print_table(labels)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--development", action="store_true")
    main(**vars(parser.parse_args()))
