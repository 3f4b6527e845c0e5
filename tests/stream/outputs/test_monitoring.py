import os
import socket
import subprocess
import sys
import time

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from recognizer.errors import InputError
from stream.core.health import Health
from stream.core.settings import Monitoring, Settings, Webhook
from stream.outputs import systemd
from stream.tasks.services import start_services
from stream.web.server import servers


def get(port, path):
    return httpx.get(f"http://127.0.0.1:{port}{path}", trust_env=False)


def test_metrics_count_and_name_nobody(site, receiver, free_port, until):
    port, camera, receiver.status = free_port(), 'a"} 1\n{{', 500
    settings = Settings(data=site.data, monitoring=Monitoring(port=port), webhooks=[Webhook(url=f"{receiver.url}/KEY")])
    site.enrol("Ada")
    site.monitor.cameras = {camera: Health(state="running", frames=120, shed=7)}
    with start_services(settings, site.monitor), servers(settings, site.monitor):
        site.see("Ada")
        until(lambda: get(port, "/healthz").json()["problems"] == ["webhook 1 is failing"])
        text = get(port, "/metrics").text
        assert get(port, "/other").status_code == 404
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert values["farface_camera_frames_total", camera] == 120
    assert values["farface_camera_shed_total", camera] == 7
    assert values["farface_sighting_total",] == values["farface_output_waiting", "webhook 1"] == 1
    assert values["farface_output_up", "webhook 1"] == 0
    assert "Ada" not in text
    assert "KEY" not in text


def test_health_fails_for_a_stalled_hub_but_not_for_a_dead_camera(site, free_port):
    port = free_port()
    with servers(Settings(data=site.data, monitoring=Monitoring(port=port)), site.monitor):
        assert get(port, "/healthz").json() == {"status": "ok", "problems": []}
        site.monitor.cameras = {"door": Health(state="offline")}
        assert (get(port, "/healthz").status_code, get(port, "/healthz").json()["status"]) == (200, "degraded")
        site.monitor.ticked -= 61
        assert get(port, "/healthz").status_code == 503


def test_a_taken_port_is_named(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = Settings(data=site.data, monitoring=Monitoring(port=taken.getsockname()[1]))
        with pytest.raises(InputError, match="monitoring: cannot listen"), servers(settings, site.monitor):
            pass


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_hears_only_while_the_hub_goes_round(site, monkeypatch, tmp_path_factory, abstract):
    name = f"farface-test-{os.getpid()}" if abstract else str(tmp_path_factory.mktemp("s") / "notify")
    monkeypatch.setenv("NOTIFY_SOCKET", "@" * abstract + name)
    monkeypatch.setattr(systemd, "BEAT_SECONDS", 0.02)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" * abstract + name)
        with start_services(Settings(data=site.data), site.monitor):
            for _ in range(2):
                manager.settimeout(0.2)
                with pytest.raises(TimeoutError):
                    manager.recv(999)
                site.monitor.ticked = time.monotonic()
                manager.settimeout(20)
                assert {b"READY=1", b"WATCHDOG=1"} <= set(manager.recv(999).splitlines())
        assert manager.recv(999) == b"STOPPING=1"


def test_services_that_are_not_configured_are_not_imported(site):
    script = """
import pathlib, sys
from stream.core.settings import Settings
from stream.outputs.monitor import Monitor
from stream.tasks.services import start_services
with start_services(Settings(data=pathlib.Path(sys.argv[1])), Monitor()):
    print(*{"paho", "prometheus_client", "fastapi", "http.server", "stream.outputs.webhook"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, site.data]) == b"\n"
