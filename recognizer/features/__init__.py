"""The eight hand-crafted features of Banerjee and Das (section IV-B).

Each maps tight grey faces, (n, 48, 48) float32 in 0..1, to (n, d) float32 rows of unit length.
"""

from recognizer.features.base import Feature
from recognizer.features.gabor import Gabor
from recognizer.features.lbp import LBP
from recognizer.features.subspaces import Eigenfaces, Fisherfaces
from recognizer.features.vocabularies import VLAD, BagOfWords, FisherVector
from recognizer.features.weber import Weber

FEATURES: dict[str, type[Feature]] = {
    "eigenfaces": Eigenfaces,
    "fisherfaces": Fisherfaces,
    "gabor": Gabor,
    "weber": Weber,
    "lbp": LBP,
    "bow": BagOfWords,
    "fisher_vector": FisherVector,
    "vlad": VLAD,
}
