"""Which shots are enrolled and which are probes."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import permutations

from recognizer.datasets.labelled import LabelledFace
from recognizer.datasets.scface import MUGSHOT

# ChokePoint's official verification groups: two sequences for each portal and direction.
GROUPS = {
    "G1": {"P1E": "S1_C1 S2_C2", "P1L": "S1_C1 S2_C2", "P2E": "S2_C2 S1_C3", "P2L": "S2_C2 S1_C1"},
    "G2": {"P1E": "S3_C3 S4_C1", "P1L": "S3_C3 S4_C1", "P2E": "S4_C2 S3_C1", "P2L": "S4_C2 S3_C3"},
}


@dataclass(frozen=True)
class Split:
    name: str
    gallery: list[LabelledFace]
    probes: list[LabelledFace]  # those of people who are not in the gallery are strangers
    by_visit: bool = False  # whether a person's probes are given as one set, and scored once
    group: str = ""  # of the official verification protocol

    @property
    def usable(self) -> bool:
        enrolled = {shot.person for shot in self.gallery}
        return len(enrolled) > 1 and any(shot.person in enrolled for shot in self.probes)


def grouped[Key: Hashable](
    shots: Iterable[LabelledFace], key: Callable[[LabelledFace], Key]
) -> dict[Key, list[LabelledFace]]:
    groups: dict[Key, list[LabelledFace]] = {}
    for shot in shots:
        groups.setdefault(key(shot), []).append(shot)
    return groups


def _portals(shots: list[LabelledFace]) -> dict[str, list[LabelledFace]]:
    return grouped(shots, lambda shot: shot.sequence[:3])


def camera_one(shots: list[LabelledFace]) -> list[Split]:
    """Banerjee and Das, section V-C: camera 1 is the gallery and the other cameras give the probes."""
    return [
        Split(portal, [shot for shot in own if shot.camera == "C1"], [shot for shot in own if shot.camera != "C1"])
        for portal, own in _portals(shots).items()
    ]


def single_photo(shots: list[LabelledFace]) -> list[Split]:
    """Every other person of the fullest sequence is enrolled from one frame. The other sessions are probes."""
    splits = []
    for portal, own in _portals(shots).items():
        sequences = grouped(own, lambda shot: shot.sequence).values()
        visits = max((grouped(sequence, lambda shot: shot.person) for sequence in sequences), key=len)
        gallery = [visit[len(visit) // 2] for visit in list(visits.values())[::2]]
        session = gallery[0].sequence[:6]
        splits.append(Split(portal, gallery, [shot for shot in own if not shot.sequence.startswith(session)]))
    return splits


def verification(shots: list[LabelledFace]) -> list[Split]:
    """Within each official group, each sequence is the gallery for the other."""
    sequences = grouped(shots, lambda shot: shot.sequence)
    return [
        Split(f"{group} {gallery}", sequences.get(gallery, []), sequences.get(probes, []), by_visit=True, group=group)
        for group, portals in GROUPS.items()
        for portal, names in portals.items()
        for gallery, probes in permutations(f"{portal}_{name}" for name in names.split())
    ]


def mugshots(shots: list[LabelledFace]) -> list[Split]:
    """SCface: the mugshots against each distance."""
    distances = grouped(shots, lambda shot: shot.camera.split("/")[0])
    gallery = distances.pop(MUGSHOT, [])
    return [Split(distance, gallery, probes) for distance, probes in sorted(distances.items())]


def first_photo(shots: list[LabelledFace]) -> list[Split]:
    """Each person's first photo is enrolled and the rest are probes. People with only one photo are strangers."""
    people = grouped(shots, lambda shot: shot.person).values()
    gallery = [own[0] for own in people if len(own) > 1]
    return [Split("all", gallery, [shot for own in people for shot in own[1:] or own])]


CHOKEPOINT = {"paper": camera_one, "single-photo": single_photo, "verification": verification}
