"""The recognizer stage: decides who a track is, and keeps what each of its cameras has learnt."""

import importlib

from recognizer.adaptation.records import Remembered
from recognizer.decision.camera import CameraRecognizer
from recognizer.enrolment.gallery import Gallery
from recognizer.priors.statistics import Statistics
from stream.pipeline.transport.messages import Decide, Decided, Enrolled, LoadCamera, Release
from stream.pipeline.transport.stage import Stage
from stream.tracking.findings import Message


class Recognizer(Stage):
    def __init__(self, statistics: Statistics, false_name_rate: float, adapt: bool) -> None:
        self._statistics, self._rate, self._adapt = statistics, false_name_rate, adapt
        if adapt:  # now, not in the middle of the first decision that teaches
            importlib.import_module("river.optim")
        self._gallery: Gallery | None = None
        self._denials: list[Remembered] = []
        self._cameras: dict[str, CameraRecognizer] = {}

    def handle(self, message: Message) -> Decided | None:
        match message:
            case Enrolled(people, templates, denials):
                self._gallery, self._denials = Gallery(self._statistics, people, templates), denials
                self._cameras.clear()
            case LoadCamera(camera, memory, state) if self._gallery:
                self._cameras[camera] = CameraRecognizer(
                    self._gallery, self._rate, self._adapt, memory, state, self._denials
                )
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
