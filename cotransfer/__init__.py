"""Co-transfer learning on plain arrays.

Bhatt, Singh, Vatsa and Ratha, "Matching Cross-Resolution Face Images using Co-Transfer Learning".
"""

from cotransfer.cotraining import CoTransfer
from cotransfer.pairs import Pairs

__all__ = ["CoTransfer", "Pairs"]
