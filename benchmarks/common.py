"""Where the benchmarks find their data."""

import os
from pathlib import Path

SHARED = Path(os.environ.get("FARFACE_SHARED") or Path(__file__).parents[2] / "shared").resolve()
DATA = SHARED / "data"
MODELS = DATA / "models"
SCENES = DATA / "scenes"
