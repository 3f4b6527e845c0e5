"""Measurements of speed, memory and accuracy. Run each as `python -m benchmarks.NAME`."""

import os

from stream.core.threads import LIBRARY_THREADS

os.environ.update(LIBRARY_THREADS)  # as the command does, before NumPy is imported
