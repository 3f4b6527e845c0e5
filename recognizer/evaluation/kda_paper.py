"""The table of Banerjee and Das: rank-1 of each variant on ChokePoint, per frame, with hand-crafted features only."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from recognizer.core.progress import Progress, reported
from recognizer.datasets.labelled import LabelledFace
from recognizer.describer import Channel, Describer, Prior
from recognizer.enhancement.hallucination import Hallucinator, bicubic
from recognizer.enhancement.restoration import power_law, tight_crop
from recognizer.errors import InputError
from recognizer.evaluation.protocols import camera_one, grouped
from recognizer.evaluation.scoring import describe, fit_degrader, shrunk
from recognizer.faces import Array
from recognizer.features import FEATURES
from recognizer.kda import EDA, KDA
from recognizer.kernels import squared_distances
from recognizer.matcher import SAMPLE, Matcher
from recognizer.models import ModelStore
from recognizer.training.prior import fit_encoders, make_samples

COMPONENTS = 100  # of every baseline's subspace
SIZES = (None, 24)


class Bicubic(Hallucinator):
    def transform(self, faces: Array) -> Array:
        return bicubic(faces)


def with_every_feature(shipped: Prior, shots: list[LabelledFace]) -> Prior:
    """The shipped prior, plus each dropped feature under the kernel that validated best, with no weight."""
    samples, _ = make_samples(np.array([s.crop() for s in shots]), np.array([s.person for s in shots]), None)
    errors, encoders = shipped.validation["equal_error_rate"], dict(shipped.encoders)
    for feature in FEATURES:
        names = [name for name in errors if name.split(":")[0] == feature]
        if not encoders.keys() & names:
            best = min(names, key=errors.__getitem__)
            [encoders[best]] = fit_encoders(samples, feature, [best.split(":")[1]])
    return replace(shipped, encoders=encoders, weights={name: shipped.weights.get(name, 0) for name in encoders})


def baselines(source: Array, labels: Array, probes: Array) -> Iterator[tuple[str, Array]]:
    """Adaptation of the weighted rows as one vector, with no whitening on the gallery."""
    target = probes[:: 1 + len(probes) // SAMPLE]
    both, domains = np.vstack([source, target]), np.r_[np.ones(len(source), int), np.full(len(target), -2)]

    def nearest(gallery: Array, rows: Array = probes) -> Array:
        return np.asarray(labels[squared_distances(rows, gallery).argmin(1)])

    yield "Nearest neighbour, no adaptation", nearest(source)
    yield "EDA1, literal pairing", nearest(EDA(COMPONENTS, "literal").fit(source, target).transform(source))
    yield "EDA1", nearest(EDA(COMPONENTS).fit(source, target).transform(source))
    yield "KDA1, Gaussian kernel", labels[KDA("gaussian", COMPONENTS).fit(source, target).transform(probes).argmin(1)]
    if not find_spec("skada"):
        return
    from skada import KLIEPReweightAdapter, SubspaceAlignmentAdapter

    alignment = SubspaceAlignmentAdapter(min(COMPONENTS, len(source), len(target)), random_state=0)
    aligned = alignment.fit_transform(both, sample_domain=domains)[: len(source)]
    seen = alignment.transform(probes, sample_domain=np.full(len(probes), -2))
    yield "Subspace alignment (skada)", nearest(aligned, seen)
    kliep = KLIEPReweightAdapter(gamma=1.0, random_state=0).fit(both, sample_domain=domains)
    weights = kliep.compute_weights(both, sample_domain=domains)[: len(source)]
    yield (
        "KLIEP (skada), linear SVM",
        SVC(kernel="linear").fit(source, labels, weights / weights.mean()).predict(probes),
    )


def variants(
    gallery: list[LabelledFace], probes: list[LabelledFace], shipped: Describer, every: Describer
) -> Iterator[tuple[str, Array]]:
    """Each variant's name, and whom it takes each probe of one camera for."""
    labels = np.array([shot.person for shot in gallery])
    degrader = fit_degrader(gallery, probes)
    all_source, all_rows = describe(every, gallery, degrader), describe(every, probes)
    source, rows = all_source[:, : shipped.dimensions], all_rows[:, : shipped.dimensions]

    def best(enrolled: Array, seen: Array, channels: list[Channel] = shipped.channels, adapt: bool = True) -> Array:
        matcher = Matcher(channels).fit(enrolled, labels).adapt(seen if adapt else seen[:0])
        return np.asarray(matcher.classes_[matcher.decision_function(seen).argmax(1)])

    for name, columns, _ in every.channels:
        alone = [Channel(name, slice(0, columns.stop - columns.start), 1)]
        yield f"{name} alone", best(all_source[:, columns], all_rows[:, columns], alone)
    known = tight_crop(degrader.transform([shot.crop() for shot in gallery])).reshape(len(gallery), -1)
    seen = power_law(tight_crop([shot.crop() for shot in probes])).reshape(len(probes), -1)
    pca = PCA(min(COMPONENTS, len(known)), random_state=0).fit(known)
    yield "COMP_DEG", labels[squared_distances(pca.transform(seen), pca.transform(known)).argmin(1)]
    scale = np.concatenate([np.full(c.slice.stop - c.slice.start, c.weight**0.5) for c in shipped.channels])
    yield from baselines(source * scale, labels, rows * scale)
    yield "Naive", best(source, rows, adapt=False)
    yield "Full, without degradation", best(describe(shipped, gallery), rows)
    plain = Describer(replace(shipped.prior, hallucinator=Bicubic()), ModelStore())
    yield "Full, bicubic for hallucination", best(describe(plain, gallery, degrader), describe(plain, probes))
    yield "Full, by the paper's vote", Matcher(shipped.channels).fit(source, labels).adapt(rows).predict(rows)
    yield "Full", best(source, rows)


def table(shots: list[LabelledFace], training: list[LabelledFace], progress: Progress) -> list[dict[str, str]]:
    """The features that the classic prior has dropped are fitted on `training`, if there is any."""
    shipped = Describer.load("classic", ModelStore())
    every = Describer(with_every_feature(shipped.prior, training), ModelStore()) if training else shipped
    cases = [
        (f"{split.name}, {size} px" if size else split.name, split.gallery, probes, size)
        for split in camera_one(shots)
        if split.usable
        for size in SIZES
        for probes in grouped(split.probes, lambda shot: shot.camera).values()
    ]
    if not cases:
        raise InputError("too little data for this table: it needs camera 1 and another camera of one portal")
    hits: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for column, gallery, probes, size in reported(cases, "Comparing variants", progress):
        for name, names in variants(gallery, [shrunk(shot, size) for shot in probes], shipped, every):
            hits[name][column].extend(names == [shot.person for shot in probes])
    return [{"Variant": name} | {key: f"{np.mean(row[key]):.3f}" for key in row} for name, row in hits.items()]
