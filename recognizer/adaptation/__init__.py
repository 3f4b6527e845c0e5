"""What a camera learns from its visits."""
