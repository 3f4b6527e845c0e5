"""Fit a prior's statistics: what sharp and filmed rows are like, and the co-transfer ensembles' starting point.

The source domain is sharp photos against other photos; the target domain is filmed copies against other photos.
"""

import numpy as np

from cotransfer import CoTransfer, Pairs
from recognizer.adaptation.views import pair_views
from recognizer.adaptation.visits import Visit
from recognizer.alignment import FACE_WIDTH, TEMPLATE
from recognizer.core.progress import Progress, reported
from recognizer.describer import Describer
from recognizer.enhancement.simulation import as_filmed
from recognizer.enrolment.gallery import Gallery
from recognizer.enrolment.templates import FILMED_WIDTHS
from recognizer.faces import Array
from recognizer.priors.statistics import Statistics
from recognizer.profiles import describe

COPIES = 6  # filmed copies of each photo
GALLERY = 16  # people in each trial gallery
PENALTY = 30  # the channels' cosines are few and strong, so the SVMs may lean on them


def fit_statistics(describer: Describer, crops: Array, people: Array, progress: Progress) -> dict[str, Array]:
    """From aligned crops of people who are numbered in random order, with several photos each."""
    random, widths = np.random.default_rng(2), np.linspace(*FILMED_WIDTHS, COPIES)
    templates, deviations = [], []
    for crop in reported(list(crops), "Filming photos", progress):
        rows = describe(describer, [as_filmed(crop, TEMPLATE, width, random) for width in widths], widths)
        templates.append([describe(describer, [crop], [FACE_WIDTH])[0], rows.mean(0)])
        deviations.append((rows - rows.mean(0))[:, : describer.dimensions])
    varied, means = np.vstack(deviations), np.mean(templates, 0)[:, : describer.dimensions]
    arrays = {"sharp_mean": means[0], "filmed_mean": means[1]}
    for index, channel in enumerate(describer.channels):
        block = varied[:, channel.slice]
        arrays[f"within{index}"] = (block.T @ block / block.var(0).mean() / len(block)).astype(np.float16)
    statistics = Statistics(describer.channels, arrays)
    (source, _), (target, fused) = (_pairs(statistics, np.array(templates), people, small) for small in (False, True))
    arrays["genuine_cosine"] = np.array(fused[target.genuine].mean())
    fitted = CoTransfer.fit(source, target, PENALTY).to_arrays()
    return arrays | {f"cotransfer.{name}": array for name, array in fitted.items()}


def _pairs(statistics: Statistics, templates: Array, people: Array, small: bool) -> tuple[Pairs, Array]:
    """Each person's first photo is enrolled, in groups, and their others are the probes. Also return fused scores."""
    first = np.r_[True, people[1:] != people[:-1]]
    views, genuine, fused = [], [], []
    for group in range(people.max() // GALLERY + 1):
        members = people // GALLERY == group
        gallery = Gallery(statistics, people[members & first], templates[members & first])
        rows = templates[members & ~first, int(small)]
        matcher = gallery.matcher(small).adapted(rows[:, statistics.columns], rows[:0, statistics.columns])
        for row, person in zip(rows, people[members & ~first], strict=True):
            visit = Visit(row, rows[:0], FILMED_WIDTHS[0] if small else FACE_WIDTH, COPIES, False)
            probe = matcher.transform(row[None, statistics.columns])
            views.append(pair_views(gallery, matcher, visit, probe, np.arange(len(gallery.ids))))
            fused.append(matcher.fused(probe, matcher.templates())[0])
            genuine.append(gallery.ids == person)
    first_view, second_view = map(np.vstack, zip(*views, strict=True))
    return Pairs.of(first_view, second_view, np.concatenate(genuine)), np.concatenate(fused)
