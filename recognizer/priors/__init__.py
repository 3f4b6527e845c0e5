"""What is fitted in advance and installed with farface."""
