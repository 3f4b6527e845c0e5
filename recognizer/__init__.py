"""Faces in images: detection, alignment, enhancement, features, matching and evaluation."""
