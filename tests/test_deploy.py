import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from stream.cli import app
from stream.core.settings import load_settings

DEPLOY = Path(__file__).parents[1] / "deploy"


@pytest.fixture
def unit(tmp_path):
    text = (DEPLOY / "farface.service").read_text().replace("/opt/farface/bin", str(Path(sys.executable).parent))
    (tmp_path / "farface.service").write_text(text)
    return tmp_path / "farface.service"


def test_systemd_accepts_the_unit_and_finds_it_hardened(unit, program):
    verified = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0
    assert "farface.service" not in verified.stderr
    subprocess.run([program("systemd-analyze"), "security", "--offline=true", "--threshold=20", unit], check=True)


def test_the_kubernetes_manifests_agree_with_their_config_and_the_commands():
    settings = load_settings(DEPLOY / "kubernetes/farface.toml")
    service, hub = yaml.safe_load_all((DEPLOY / "kubernetes/hub.yaml").read_text())
    detectors = yaml.safe_load((DEPLOY / "kubernetes/detectors.yaml").read_text())
    ports = {port["name"]: port["port"] for port in service["spec"]["ports"]}
    assert (settings.workers.listen, settings.monitoring.port) == (
        f"tcp://0.0.0.0:{ports['workers']}",
        ports["metrics"],
    )
    hub, detector = (each["spec"]["template"]["spec"]["containers"][0] for each in (hub, detectors))
    _, given, _ = app.parse_args(detector["args"], exit_on_error=False)
    assert given.arguments["hub"] == f"tcp://{service['metadata']['name']}:{ports['workers']}"
    for container, keys in ((hub, settings.workers.keys), (detector, given.arguments["keys"])):
        assert {"name": "keys", "mountPath": str(keys)} in container["volumeMounts"]
