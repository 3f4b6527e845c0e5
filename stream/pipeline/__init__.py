"""The stages, the messages between them, and the processes that run them."""
