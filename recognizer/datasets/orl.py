"""The ORL faces. They are read further down, since fitting the landmarks needs them too."""

from recognizer.core.samples import orl_faces

__all__ = ["orl_faces"]
