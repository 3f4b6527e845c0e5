"""Prometheus metrics and a health check. Neither holds any person's name."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from stream.outputs.monitor import Monitor
from stream.storage.database import LOW_DISK_BYTES

COUNTERS = {
    "identified": "Tracks that were named.",
    "unknown": "Visits that were announced as a stranger's.",
    "sighting": "Visits that have ended.",
    "worker_restarts": "Workers that were replaced.",
    "malformed_messages": "Messages from workers that were dropped.",
    "oversized_messages": "Messages from workers that were too large.",
    "refused_peers": "Connections without the right key.",
}


@dataclass(frozen=True, eq=False)
class Vitals:
    monitor: Monitor
    data: Path

    def collect(self) -> Iterator[Metric]:
        cameras = self.monitor.cameras.items()
        outputs = [(delivery.output.label, delivery) for delivery in self.monitor.deliveries]
        yield _gauge("camera_up", "1 while frames arrive.", {name: h.state == "running" for name, h in cameras})
        yield _gauge("camera_frame_age_seconds", "Delay of the latest searched frame.", {n: h.age for n, h in cameras})
        yield _counter("camera_frames", "Frames read.", {name: health.frames for name, health in cameras})
        yield _counter("camera_shed", "Frames passed over to keep up.", {name: health.shed for name, health in cameras})
        yield _counter("camera_damaged", "Packets that were unreadable.", {name: h.damaged for name, h in cameras})
        yield _counter("camera_reconnects", "Attempts to connect again.", {name: h.reconnects for name, h in cameras})
        yield _gauge("role_workers", "Workers that are ready.", self.monitor.workers)
        yield _gauge("output_up", "1 unless the last attempt failed.", {n: c.problem is None for n, c in outputs})
        yield _gauge("output_waiting", "Sightings still to deliver.", {name: c.waiting for name, c in outputs})
        yield _counter("output_delivered", "Events acknowledged.", {name: c.delivered for name, c in outputs})
        yield _counter("output_failures", "Attempts that failed.", {name: c.failures for name, c in outputs})
        for name, count in (dict.fromkeys(COUNTERS, 0) | dict(self.monitor.counters)).items():
            yield CounterMetricFamily(f"farface_{name}", COUNTERS.get(name, name.replace("_", " ")), count)
        yield GaugeMetricFamily("farface_disk_free_bytes", "Room for the data folder.", self._free_bytes)
        yield GaugeMetricFamily(
            "farface_loop_age_seconds", "Time since the main loop went round.", self.monitor.loop_age
        )

    def health(self) -> tuple[bytes, int]:
        """Fail only for what a restart can cure. A dead camera or a full disk is listed, and the rest goes on."""
        problems = [f"a camera is {h.state}" for h in self.monitor.cameras.values() if h.state in ("offline", "failed")]
        problems += [f"no {role} is ready" for role, count in self.monitor.workers.items() if not count]
        problems += [f"{delivery.output.label} is failing" for delivery in self.monitor.deliveries if delivery.problem]
        problems += ["the disk is full or nearly full"] if self._free_bytes < LOW_DISK_BYTES else []
        stalled = self.monitor.is_stalled
        status = "stalled" if stalled else "degraded" if problems else "ok"
        return msgspec.json.encode({"status": status, "problems": problems}), 503 if stalled else 200

    @property
    def _free_bytes(self) -> int:
        return shutil.disk_usage(self.data).free


def _gauge(name: str, meaning: str, values: Mapping[str, float]) -> Metric:
    return _labelled(GaugeMetricFamily, name, meaning, values)


def _counter(name: str, meaning: str, values: Mapping[str, float]) -> Metric:
    return _labelled(CounterMetricFamily, name, meaning, values)


def _labelled(
    kind: type[GaugeMetricFamily | CounterMetricFamily], name: str, meaning: str, values: Mapping[str, float]
) -> Metric:
    """The name's first word is its label."""
    metric = kind(f"farface_{name}", meaning, labels=[name.partition("_")[0]])
    for label, value in values.items():
        metric.add_metric([label], value)
    return metric
