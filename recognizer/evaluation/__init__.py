"""Protocols, metrics and reports that measure the product's own describer and matcher."""
