"""The detector stage: from frames to tracks and their best shots."""
