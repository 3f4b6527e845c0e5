"""ZeroMQ links, the messages on them, their validation, and the loop of a worker."""
