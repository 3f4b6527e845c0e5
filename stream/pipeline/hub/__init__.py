"""The hub: it keeps each camera's findings in order, supervises the workers and stores the sightings."""
