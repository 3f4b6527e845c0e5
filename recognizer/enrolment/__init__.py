"""From photos to enrolled people, and the one rule for whether two faces are the same."""
