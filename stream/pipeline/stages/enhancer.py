"""The enhancer stage: restores a face crop and describes it as a vector. It keeps no state."""

from recognizer.profiles import Profile, describe
from stream.pipeline.transport.messages import Describe, Described
from stream.pipeline.transport.stage import Stage
from stream.tracking.findings import Message


class Enhancer(Stage):
    def __init__(self, profile: Profile) -> None:
        self._describer = profile.describer

    def handle(self, message: Message) -> Described | None:
        return self.describe(message) if isinstance(message, Describe) else None

    def describe(self, job: Describe) -> Described:
        return Described(job.job, describe(self._describer, [job.crop], [job.width], job.mirrored)[0])
