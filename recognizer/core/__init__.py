"""Linear algebra, inference runtimes and other things that know nothing of the method."""
