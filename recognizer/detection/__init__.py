"""Face detectors, and ways to search an image with any of them."""
