"""From a track's features to a name or "unknown", and what a camera learns on the way."""
