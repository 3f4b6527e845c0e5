import os
import re
import subprocess
import sys
from pathlib import Path

from stream.core.health import Health
from stream.outputs.monitor import View
from stream.tracking.findings import Picture

MANUAL = Path(__file__).parents[3] / "docs/http-api.md"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_server_error_and_no_undescribed_reply(live, shot, tmp_path):
    live.monitor.cameras = {"door": Health()}
    live.monitor.show("door", View(Picture(0, shot, 1, {1: (0, 0, 9, 9)}), {}))
    known = [live.see(person, crop=shot).id for person in (live.ids[-1], None)]
    (tmp_path / "schemathesis.toml").write_text(
        f"[dictionaries.sightings]\nvalues = {known}\n[dictionaries.cameras]\nvalues = ['door']\n[parameters]\n"
        "sighting_id = { dictionary = 'sightings', probability = 0.7 }\n"
        "camera = { dictionary = 'cameras', probability = 0.7 }\n"
    )
    words = f"run {live.url}/api/openapi.json --checks {CHECKS} --phases coverage,fuzzing --max-examples 15 --seed 1"
    line = [
        Path(sys.executable).with_name("schemathesis"),
        *words.split(),
        "--exclude-path-regex",
        "/api/(events|added-cameras/test)",
    ]
    done = subprocess.run([*line, "-H", f"Authorization: Bearer {live.token}"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout.decode() + done.stderr.decode()
    assert {each["action"] for each in live.get("audit", limit=200)["items"]} >= {"zones drawn", "erased"}


def test_the_manual_lists_every_operation(site):
    paths = site.get("openapi.json")["paths"]
    described = {f"{method.upper()} {re.sub('{[a-z]+_id}', '{id}', path)}" for path in paths for method in paths[path]}
    assert set(re.findall(r"^\| `([A-Z]+ /api/[^`?]+)", MANUAL.read_text(), re.MULTILINE)) == described


def test_the_manuals_example_runs(serve, photos, program, tmp_path):
    site = serve()
    (tmp_path / "ada.jpg").write_bytes(photos[0][0].read_bytes())
    script = re.search(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1].replace("http://127.0.0.1:8470", site.url)
    path = f"{Path(program('curl')).parent}:{os.defpath}"
    environment = {"PATH": path, "FARFACE_DATA": str(site.settings.data)}
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert '"person":"Ada"' in done.stdout and (tmp_path / "sightings.csv").stat().st_size
    assert site.get("people") == []
