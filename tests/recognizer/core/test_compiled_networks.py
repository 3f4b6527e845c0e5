import numpy as np

from recognizer.core.inference import load_network
from recognizer.models import YUNET


def test_a_saved_network_gives_the_same_and_a_damaged_one_is_compiled_again(models, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    image = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)

    def outputs():
        return np.concatenate([each.ravel() for each in load_network(models / YUNET.name, (64, 64))(image)])

    compiled = outputs()
    [saved] = (tmp_path / "farface/networks").iterdir()
    assert np.array_equal(outputs(), compiled)
    saved.write_bytes(saved.read_bytes()[:-5000] + bytes(5000))
    assert np.array_equal(outputs(), compiled)
    assert not saved.read_bytes().endswith(bytes(5000))
