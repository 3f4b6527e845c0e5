"""Settings, events, health, logs and threads, which every other folder may use."""
