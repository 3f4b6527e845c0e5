"""Measure what depends on the choice of channels: the usual rows, how one face varies, and each channel's weight.

MFKL sets the weights on what it will meet: the mean row of a walk, near or far, against another photo's template.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from recognizer.core.linalg import unit
from recognizer.describer import Channel, Describer
from recognizer.enrolment.gallery import FILMED_SHARES
from recognizer.errors import InputError
from recognizer.faces import Array
from recognizer.priors.calibration import FAR_WIDTH, Calibration, farness
from recognizer.profiles import Profile
from recognizer.training.footage import Footage
from recognizer.training.prior import FEWEST_PEOPLE, weigh

PAIRS = 2000  # of each class, for MFKL


def candidates(profile: Profile) -> Describer:
    """Describes a face by every channel that MFKL may choose from."""
    names = [*(model.name for model in profile.embeddings), *profile.prior.encoders]
    return Describer(profile.prior, profile.models, profile.embeddings, dict.fromkeys(names, 1.0))


def calibrate(footage: Footage, channels: Sequence[Channel], universal: Mapping[str, Array]) -> Calibration:
    """`universal` holds what is stated in z-scores, and so holds for any channels: the calibrator and the bars.

    Channels that get no weight at any size are left out, so that they are never computed.
    """
    footage = footage[footage.has_other_photos]
    if (count := len(np.unique(footage.people))) < FEWEST_PEOPLE:
        raise InputError(f"calibrating needs {FEWEST_PEOPLE} people with two or more photos each, and found {count}")
    weights = np.array(
        [_weights(channels, *cosines(measured(footage, channels, universal), footage, far)) for far in (False, True)]
    )
    kept = np.flatnonzero(weights.any(0))
    chosen = [channels[index] for index in kept.tolist()]
    return measured(footage.columns(columns_of(chosen)), chosen, universal, weights[:, kept])


def columns_of(channels: Sequence[Channel]) -> Array:
    return np.concatenate([np.arange(channel.slice.start, channel.slice.stop) for channel in channels])


def measured(
    footage: Footage, channels: Sequence[Channel], universal: Mapping[str, Array], weights: Array | None = None
) -> Calibration:
    """A calibration with these weights, (2, channels), or else equal ones."""
    count, sizes = len(channels), [channel.slice.stop - channel.slice.start for channel in channels]
    arrays = {name: universal[name] for name in ("bars", "calibrator", "bar")} | {
        "names": np.array([channel.name for channel in channels]),
        "sizes": np.array(sizes),
        "weights": np.full((2, count), 1 / count) if weights is None else weights,
        "covariance": np.zeros((2, count, count)),
        "sharp_mean": footage.templates[:, 0].mean(0),
        "filmed_mean": footage.templates[:, 1].mean(0),
    }
    for index, block in enumerate(np.split(np.vstack(list(footage.deviations)), np.cumsum(sizes)[:-1], axis=1)):
        arrays[f"within{index}"] = (block.T @ block / block.var(0).mean() / len(block)).astype(np.float16)
    impostors = (cosines(Calibration(arrays), footage, far)[1] for far in (False, True))
    return Calibration(arrays | {"covariance": np.array([each.T @ each / len(each) for each in impostors])})


def cosines(calibration: Calibration, footage: Footage, far: bool) -> tuple[Array, Array]:
    """Each channel's cosine, (pairs, channels), for walks against their person's other photos, and against others'."""
    photos, walks = np.nonzero((footage.widths < FAR_WIDTH) == far)
    share, templates = FILMED_SHARES[far], footage.templates
    probes = calibration.whitened(footage.walks[photos, walks].mean(1), farness(footage.widths[photos, walks]))
    sources = calibration.whitened((1 - share) * templates[:, 0] + share * templates[:, 1], share)
    probes, sources = probes - probes.mean(0), sources - sources.mean(0)
    scores = np.stack([unit(probes[:, c.slice]) @ unit(sources[:, c.slice]).T for c in calibration.channels], -1)
    same = footage.people[photos, None] == footage.people
    return scores[same & (photos[:, None] != np.arange(len(sources)))], scores[~same]


def _weights(channels: Sequence[Channel], genuine: Array, impostor: Array) -> Array:
    random = np.random.default_rng(0)
    count = min(PAIRS, len(genuine))
    pairs = np.vstack([random.permutation(scores)[:count] for scores in (genuine, impostor)])
    blocks = {(channel.name, "linear"): pairs[:, [index]] for index, channel in enumerate(channels)}
    weights = weigh(blocks, np.arange(len(pairs)) < count, len(channels))
    return np.array([weights.get(key, 0) for key in blocks])
