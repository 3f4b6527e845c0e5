"""Bringing gallery and probe faces closer in the image domain (Banerjee and Das, section IV-A)."""
