"""Files, folders of frames and live cameras, all as a sequence of upright frames."""
