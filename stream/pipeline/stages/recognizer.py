"""The recognizer stage: decides who a track is, and keeps what each of its cameras has learnt."""

from recognizer.decision.camera import CameraRecognizer
from recognizer.decision.denials import Denials
from recognizer.decision.verdict import Verdict
from recognizer.enrolment.gallery import Gallery
from recognizer.priors.calibration import Calibration
from stream.pipeline.transport.messages import Decide, Decided, Enrolled, LoadCamera, Release
from stream.pipeline.transport.stage import Stage
from stream.tracking.findings import Message


class Recognizer(Stage):
    def __init__(self, calibration: Calibration, false_name_rate: float, adapt: bool) -> None:
        self._calibration, self._rate, self._adapt = calibration, false_name_rate, adapt
        self._gallery: Gallery | None = None
        self._denials: Denials | None = None
        self._cameras: dict[str, CameraRecognizer] = {}

    def handle(self, message: Message) -> Decided | None:
        match message:
            case Enrolled(people, templates, denials):
                self._gallery = Gallery(self._calibration, people, templates)
                self._denials = Denials(self._calibration, denials)
                self._cameras.clear()
            case LoadCamera(camera, memory, summary) if self._gallery:
                self._cameras[camera] = CameraRecognizer(
                    self._gallery, self._rate, self._adapt, memory, summary, self._denials
                )
            case Release(camera):
                self._cameras.pop(camera, None)
            case Decide():
                return self.decide(message)
        return None

    def decide(self, job: Decide) -> Decided:
        answer = self._answer(job)
        if self._denials and self._denials.took_from(job.key, answer.verdict.person):
            answer.verdict = Verdict(None, 0, answer.verdict.best_shot, "rejected")
        return answer

    def _answer(self, job: Decide) -> Decided:
        camera = self._cameras[job.camera]
        if job.phase != "ended":
            return Decided(job.job, camera.judge(job.shots, job.rivals, early=job.phase != "paused"))
        if not job.may_teach:
            return Decided(job.job, camera.judge(job.shots, job.rivals, announced=job.announced))
        if job.may_want and (conditions := camera.wants_far_example(job.shots)):
            return Decided(job.job, Verdict(None, 0), wants=conditions)
        return Decided(job.job, *camera.conclude(job.key, job.shots, job.announced, job.rivals, job.companions))
