"""Balanced batches. Impostors outnumber genuine pairs by the gallery's size, and alone they teach "always no".

>>> batch = Pairs.of([[0.1], [0.7], [0.8], [0.9]], [[0.1], [0.7], [0.8], [0.9]], [True, False, False, False])
>>> balanced(batch, spare=batch, turn=0).genuine
array([False,  True])
"""

import numpy as np

from cotransfer.pairs import Pairs, spread

MOST_BORROWED = 2  # pairs: a batch of one class says nothing of where the boundary lies, so it counts for little


def balanced(batch: Pairs, spare: Pairs, turn: int) -> Pairs:
    """Impostor and genuine pairs of the batch in alternation, as many as its smaller class allows.

    A class that the batch lacks is borrowed from `spare`, and `turn` picks which pairs are lent.
    With none to borrow, the result is empty.
    """
    if len(set(batch.genuine.tolist())) == 1:
        lenders = np.flatnonzero(spare.genuine != batch.genuine[0])
        batch += spare[np.random.default_rng(turn).permutation(lenders)[: min(len(batch), MOST_BORROWED)]]
    classes = np.flatnonzero(~batch.genuine), np.flatnonzero(batch.genuine)
    count = min(len(rows) for rows in classes)
    return batch[np.column_stack([spread(rows, count) for rows in classes]).ravel()]
