"""Co-transfer learning on plain arrays."""
