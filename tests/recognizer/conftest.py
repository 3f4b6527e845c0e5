import numpy as np
import pytest

from recognizer.alignment import align
from recognizer.core.samples import orl_faces
from recognizer.photos import read_photo

ORL_EYES = np.array([[29, 51], [63, 51]])  # typical: the photos are roughly aligned as they are


@pytest.fixture(scope="session")
def orl_crops():
    """Aligned crops of the ORL faces, and their people."""
    photos = [(name, photo) for name, own in orl_faces().items() for photo in own]
    return np.array([align(read_photo(photo), ORL_EYES) for _, photo in photos]), np.array([name for name, _ in photos])
