"""What is known about matching before any camera has been seen. `recognizer.identity.fitting` computes it."""

from collections.abc import Mapping
from dataclasses import dataclass

from recognizer.describer import EMBEDDING, Channel
from recognizer.faces import Array
from recognizer.matcher import Expected


@dataclass(frozen=True)
class Stages:
    """The parts of the method, which the ablation turns off one by one. The last three need a camera's memory."""

    degradation: bool = True
    mfkl: bool = True
    kda: bool = True
    revisits: bool = True
    cotransfer: bool = True


@dataclass(frozen=True)
class IdentityPrior:
    channels: list[Channel]
    arrays: Mapping[str, Array]
    stages: Stages = Stages()

    @property
    def neural(self) -> bool:
        return self.channels[0].name == EMBEDDING

    @property
    def columns(self) -> slice:
        """The channels' part of a row. In the classic profile, regional histograms follow it."""
        return slice(0, self.channels[-1].slice.stop)

    @property
    def weighted_channels(self) -> list[Channel]:
        if self.stages.mfkl:
            return self.channels
        return [channel._replace(weight=float(not index)) for index, channel in enumerate(self.channels)]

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
