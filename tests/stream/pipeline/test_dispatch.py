"""What the hub leaves for later when many live cameras keep it busy."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from stream.core.settings import Camera
from stream.pipeline.hub import dispatch
from stream.pipeline.hub.camera_queue import CameraQueue
from stream.pipeline.hub.registry import Peer
from stream.sources.frames import Feed


def dispatcher(cameras, kind):
    feeds = [Feed(camera=str(number), kind=kind, location="") for number in range(cameras)]
    visits = [SimpleNamespace(finished=True, may_want=True) for _ in feeds]
    queues = [CameraQueue([f], Camera(source="a"), Mock(due=[v]), False) for f, v in zip(feeds, visits, strict=True)]
    work = dispatch.Dispatcher(queues, run_store := Mock(), Mock(), Mock(), Mock(), {}, False)
    work.registry.peers[b"r"] = Peer(b"r", "recognizer", None, ready=True)
    return work, queues, run_store.load_camera


@pytest.mark.parametrize(("cameras", "kind", "loads"), [(2, "live", 100), (48, "live", 3), (2, "file", 1)])
def test_live_cameras_take_up_each_others_examples_less_often_the_more_they_are(monkeypatch, cameras, kind, loads):
    work, (teacher, pupil, *_), load_camera = dispatcher(cameras, kind)
    for second in range(100):
        monkeypatch.setattr(dispatch, "time", SimpleNamespace(monotonic=lambda second=second: 1000 + second))
        work._share_examples(teacher)
        work._ask(pupil)
    assert load_camera.call_count == loads


@pytest.mark.parametrize(("kind", "waiting", "may_want"), [("live", 0, True), ("live", 9, False), ("file", 9, True)])
def test_a_live_camera_makes_no_far_example_while_shots_wait(kind, waiting, may_want):
    work, [queue], _ = dispatcher(1, kind)
    work._undescribed.extend([None] * waiting)
    work._ask(queue)
    assert queue.tracks.due[0].may_want == may_want
