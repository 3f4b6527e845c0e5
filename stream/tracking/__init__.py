"""From frames to tracks and their best shots: motion, scans, tracks and the choice of shots."""
