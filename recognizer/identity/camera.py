"""Naming tracks by their similarity to the enrolled photos."""

from collections.abc import Mapping, Sequence

import numpy as np

from recognizer.faces import Array
from recognizer.identity.gallery import Gallery
from recognizer.identity.records import Lesson, Remembered, Shots, Summary, Verdict


class CameraRecognizer:
    def __init__(
        self,
        gallery: Gallery,
        false_name_rate: float,
        adapt: bool = False,
        memory: Sequence[Remembered] = (),
        state: Mapping[str, Array] | None = None,
    ) -> None:
        self._gallery, self._adapt = gallery, adapt

    def glimpse(self, shots: Shots, rivals: Mapping[int, float]) -> Verdict:
        return self.judge(shots, rivals)

    def judge(self, shots: Shots, rivals: Mapping[int, float]) -> Verdict:
        best, prior = int(shots.quality.argmax()), self._gallery.prior
        if not len(self._gallery.people):
            return Verdict(None, 1, best, "stranger")
        probe = np.average(shots.rows, 0, shots.quality)[prior.columns]
        known = self._gallery.templates[:, 0, prior.columns].astype(np.float32)
        cosines = known @ probe / np.linalg.norm(known, axis=1) / np.linalg.norm(probe)
        odds = 30 * float(cosines.max() - prior.even_odds)
        person, chance = int(self._gallery.people[cosines.argmax()]), 1 / (1 + float(np.exp(-odds)))
        if odds < 2:
            return Verdict(None, 1 - chance, best, "stranger")
        return Verdict(person, chance, best, None, person, odds)

    def conclude(
        self, key: str, shots: Shots, announced: int | None, rivals: Mapping[int, float], companions: Sequence[str]
    ) -> tuple[Verdict, dict[str, Array], Lesson | None]:
        lesson = Lesson(True, [], {}, Summary()) if self._adapt else None
        return self.judge(shots, rivals), {"row": shots.rows.mean(0)}, lesson
