"""Stop the MQTT broker for a minute during a run, and count the sightings that arrive.

python -m benchmarks.outage GALLERY VIDEO      the video plays in real time, so it must last two minutes or more
"""

import argparse
import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

BEFORE_SECONDS, DOWN_SECONDS, AFTER_SECONDS = 25, 60, 20
FARFACE = Path(sys.executable).with_name("farface")


@contextmanager
def running(*line):
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def sightings(path):
    return [event["id"] for event in map(json.loads, path.read_text().splitlines()) if event["type"] == "sighting"]


def measure(gallery, video, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config, events = folder / "farface.toml", folder / "events.jsonl"
    config.write_text(f'mqtt = {{host = "127.0.0.1", port = {port}}}')
    # With persistence, the broker holds messages for our subscriber until it too has connected again.
    (folder / "broker.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nuser root\n"
        f"persistence true\npersistence_location {folder}/\n"
    )
    broker = (shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", folder / "broker.conf")
    common = ("--config", config, "--data", folder / "data")
    subprocess.run([FARFACE, "enroll", gallery, *common], check=True)
    arrivals = []
    client = Client(CallbackAPIVersion.VERSION2, "counter", clean_session=False)
    client.on_connect = lambda *_: client.subscribe("farface/sighting/+", qos=1)
    client.on_message = lambda _, __, message: arrivals.append((json.loads(message.payload)["id"], time.monotonic()))
    client.reconnect_delay_set(1, 1)
    client.connect_async("127.0.0.1", port)
    client.loop_start()
    with ExitStack() as first, ExitStack() as second:
        first.enter_context(running(*broker))
        with running(FARFACE, "run", video, "--realtime", "--events", events, *common):
            time.sleep(BEFORE_SECONDS)
            first.close()
            before = len(sightings(events))
            time.sleep(DOWN_SECONDS)
            during, back = sightings(events)[before:], time.monotonic()
            second.enter_context(running(*broker))
            time.sleep(AFTER_SECONDS)
        time.sleep(1)
    arrived, printed = dict(reversed(arrivals)), sightings(events)
    return {
        "sightings": len(printed),
        "during_outage": len(during),
        "lost": len(set(printed) - set(arrived)),
        "repeated": len(arrivals) - len(arrived),
        "seconds_to_catch_up": round(max(arrived.get(key, float("inf")) for key in during) - back, 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gallery")
    parser.add_argument("video")
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(**vars(parser.parse_args()), folder=Path(scratch))))
