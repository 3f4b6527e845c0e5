"""Fitting a prior, offline."""
