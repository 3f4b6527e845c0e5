"""Readers for public collections of labelled faces."""
