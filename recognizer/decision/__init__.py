"""From a track's evidence to a name or none, and how sure that is."""
