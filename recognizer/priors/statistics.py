"""What is known about matching before any camera has been seen. `recognizer.training.statistics` computes it."""

from collections.abc import Mapping
from dataclasses import dataclass

from recognizer.describer import EMBEDDING, Channel
from recognizer.faces import Array
from recognizer.matcher import Expected

HELP_WHEN_LARGE = 0.3  # share of their weight that the hand-crafted channels keep


@dataclass(frozen=True)
class Statistics:
    channels: list[Channel]
    arrays: Mapping[str, Array]

    @property
    def neural(self) -> bool:
        return self.channels[0].name == EMBEDDING

    @property
    def same_face(self) -> float:
        """The adapted cosine at which two visits to one camera are as likely one face as two."""
        return 0.48 if self.neural else 0.68  # hand-crafted features also match on the light and the pose

    @property
    def strength(self) -> float:
        """How far a person's own visits stand out from strangers', as a share of what the embedding reaches."""
        return 1 if self.neural else 0.55

    @property
    def columns(self) -> slice:
        """The channels' part of a row. In the classic profile, regional histograms follow it."""
        return slice(0, self.channels[-1].slice.stop)

    def weighted_channels(self, small: bool) -> list[Channel]:
        """MFKL weighed them on small faces. On large ones the embedding needs less help."""
        first, *others = self.channels
        kept = HELP_WHEN_LARGE if self.neural and not small else 1
        others = [channel._replace(weight=kept * channel.weight) for channel in others]
        return [first._replace(weight=1 - sum(channel.weight for channel in others)), *others]

    def expected(self, gallery_share: float, probe_share: float) -> Expected:
        """For templates and probes that are these shares of the way from sharp photos to small, filmed faces."""
        sharp, filmed = self.arrays["sharp_mean"], self.arrays["filmed_mean"]
        return Expected(
            sharp + gallery_share * (filmed - sharp),
            sharp + probe_share * (filmed - sharp),
            [self.arrays[f"within{index}"].astype("f4") for index in range(len(self.channels))],
        )

    def cotransfer_arrays(self) -> dict[str, Array]:
        return {
            name.removeprefix("cotransfer."): a for name, a in self.arrays.items() if name.startswith("cotransfer.")
        }
