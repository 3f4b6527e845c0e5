"""The recognizer stage: decides who a track is, and keeps what each of its cameras has learnt."""

import importlib

from recognizer.identity.camera import CameraRecognizer
from recognizer.identity.gallery import Gallery
from recognizer.identity.prior import IdentityPrior
from stream.pipeline.messages import Decide, Decided, Enrolled, Message, Recall, Release
from stream.pipeline.stage import Stage


class Recognizer(Stage):
    def __init__(self, prior: IdentityPrior, false_name_rate: float, adapt: bool) -> None:
        self._prior, self._rate, self._adapt = prior, false_name_rate, adapt
        if adapt:  # now, not in the middle of the first decision that teaches
            importlib.import_module("river.optim")
        self._gallery: Gallery | None = None
        self._cameras: dict[str, CameraRecognizer] = {}

    def handle(self, message: Message) -> Decided | None:
        match message:
            case Enrolled(people, templates, denials):
                self._gallery = Gallery(self._prior, people, templates, denials)
                self._cameras.clear()
            case Recall(camera, memory, state) if self._gallery:
                self._cameras[camera] = CameraRecognizer(self._gallery, self._rate, self._adapt, memory, state)
            case Release(camera):
                self._cameras.pop(camera, None)
            case Decide():
                return self.decide(message)
        return None

    def decide(self, job: Decide) -> Decided:
        camera = self._cameras[job.camera]
        if job.phase == "ended":
            return Decided(job.job, *camera.conclude(job.key, job.shots, job.announced, job.rivals, job.companions))
        return Decided(job.job, camera.judge(job.shots, job.rivals, job.companions, early=job.phase == "open"))
