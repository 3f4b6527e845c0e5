"""The enhancer stage: restores a face crop and describes it as a vector. It keeps no state."""

import cv2

from recognizer.adaptation.far_examples import far_row
from recognizer.enrolment.human import humanness_of_rows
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
            rows, lengths = self._describer.measure([cv2.flip(job.crop, 1) if job.mirrored else job.crop], [job.width])
            humanness = humanness_of_rows(self._profile.calibration, rows, lengths)
            return Described(job.job, rows[0], float(humanness[0]), float(lengths[0]))
        return Described(
            job.job, far_row(self._describer, self._profile.detector, job.large, job.small, job.conditions)
        )
