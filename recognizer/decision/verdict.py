"""The answer about one track."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    person: int | None
    score: float  # the probability that the likeliest name is right, whether it was given or not
    best_shot: int = 0
    reason: str | None = None  # why there is no name
    likely: int | None = None  # whom the face resembles, named or not
    strength: float = 0  # the name's log odds, to rank two tracks that claim it
