"""Time and the outside world: sources, tracking, workers, storage, sinks, web and the command line."""
