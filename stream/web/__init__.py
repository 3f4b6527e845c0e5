"""The web console and the HTTP API that it is built on."""
