"""The demo command."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Literal

from stream.cli.watching import watch


def demo(
    *, out: Path = Path("demo.mp4"), profile: Literal["neural", "classic"] | None = None, models: Path | None = None
) -> None:
    """Enrol a few faces and name them in a short clip. Your own data is not touched.

    Args:
        out: Where to write the annotated video.
        profile: By default neural, or classic if the models cannot be had.
        models: A folder that holds the model files (or FARFACE_MODELS).
    """
    from recognizer.models import ModelsUnavailable
    from stream.api import Farface
    from stream.core.settings import Camera, load_settings
    from stream.tasks.demo import make_material
    from stream.tasks.run import Job

    with tempfile.TemporaryDirectory(prefix="farface-demo-") as scratch:
        settings = load_settings(data=Path(scratch, "data"), profile=profile, models=models)
        try:
            settings.parts().fetch_models()
        except ModelsUnavailable as error:
            if profile:
                raise
            print(f"Using the classic profile, which needs no models. For the neural one: {error}", file=sys.stderr)
            settings.profile = "classic"
        with_regular = settings.profile == "neural"  # hand-crafted features name nobody from so far
        gallery, clip, visitors = make_material(Path(scratch), with_regular)
        with Farface(settings=settings) as farface:
            enrolled = list(farface.enroll_folder(gallery).added)
        print(f"Enrolled: {', '.join(enrolled)}")
        print(f"Walking past, in other photos: {', '.join(visitors)}")
        if with_regular:
            print(f"{visitors[-1]} passes far away, later walks up to the camera, and then passes far away again.")
        log = Path(scratch, "events.jsonl")
        watch(lambda: (settings, Job([(None, Camera(source=str(clip)))], log, out, start=time.time())))
        events = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    print("Seen:")
    for event in sorted((event for event in events if event["type"] == "sighting"), key=lambda event: event["start"]):
        who = event["person"] or f"unknown ({event['reason']})"
        print(f"  {event['offset']:5.1f} s  {who:22} score {event['score']:.2f}, face of {event['box'][2]} px")
    print(f"Wrote {out}. Faces: the ORL database, AT&T Laboratories Cambridge.")
