"""Where events go: JSON Lines, MQTT, webhooks and metrics."""
