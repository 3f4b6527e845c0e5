"""Name enrolled people in photos, recordings and cameras. docs/python-api.md describes these names."""

from stream.api import *  # noqa: F403
