"""The enhancer stage: restores a face crop and describes it as a vector. It keeps no state."""

from recognizer.adaptation.far_examples import far_row
from recognizer.profiles import Profile
from stream.pipeline.transport.messages import Describe, DescribeAfar, Described
from stream.pipeline.transport.stage import Stage
from stream.tracking.findings import Message


class Enhancer(Stage):
    def __init__(self, profile: Profile) -> None:
        self._profile, self._describer = profile, profile.describer

    def handle(self, message: Message) -> Described | None:
        return self.describe(message) if isinstance(message, Describe | DescribeAfar) else None

    def describe(self, job: Describe | DescribeAfar) -> Described:
        if isinstance(job, Describe):
            return Described(job.job, self._describer.describe_shots([job.crop], [job.width], job.mirrored)[0])
        return Described(
            job.job, far_row(self._describer, self._profile.detector, job.large, job.small, job.conditions)
        )
