import subprocess
from contextlib import closing

import pytest

from stream.core.settings import Camera, Mqtt, Settings
from stream.tasks.doctor import examine
from tests.stream.rig import RtspServer, ffmpeg


def fixes(data, cameras=(), **options):
    findings = examine(Settings(data=data, **{"profile": "classic"} | options), cameras, 4)
    return {finding.subject: finding.text for finding in findings if finding.level == "FIX"}


def test_a_sound_installation_passes(classic, material, broker, receiver, tmp_path):
    config = tmp_path / "farface.toml"
    config.write_text(
        f'mqtt = {{host = "127.0.0.1", port = {broker.port}}}\nwebhooks = [{{url = "{receiver.url}"}}]\n'
        f'cameras.hall.source = "{material.clip}"'
    )
    lines = classic("doctor", "--config", config, "--seconds", 4).stdout.splitlines()
    subjects = ["models", "storage", "mqtt", "webhook 1", "hall", "hall"]
    assert [line.partition(":")[0] for line in lines] == [f"ok   {subject}" for subject in subjects]
    assert "px wide" in lines[-1]
    assert (broker.retained(), receiver.requests) == ({}, [])


def test_every_fault_is_listed_and_no_password(command, receiver, free_port, tmp_path):
    farface, closed, receiver.status = command(models=tmp_path), free_port(), 401
    config = tmp_path / "farface.toml"
    config.write_text(f"""
        mqtt = {{host = "127.0.0.1", port = {closed}, username = "u", password = "SECRET"}}
        webhooks = [{{url = "http://127.0.0.1:{closed}/SECRET"}}]
        cameras.gone.source = "rtsp://admin:S@E/SECRET@127.0.0.1:{closed}/live?key=SECRET"
        cameras.locked = {{source = "{receiver.url}/video?pwd=a@SECRET", username = "admin", password = "SECRET"}}
        cameras.file.source = "absent.mp4"
    """)
    done = farface("doctor", "--config", config, check=False)
    advice = dict(line.removeprefix("FIX  ").split(": ", 1) for line in done.stdout.splitlines())
    assert done.returncode == 1
    assert list(advice) == ["models", "storage", "mqtt", "webhook 1", "gone", "locked", "file"]
    assert "--models" in advice["models"]
    assert "farface enroll" in advice["storage"]
    assert "mqtt.host" in advice["mqtt"]
    assert "check the address" in advice["gone"]
    assert "check the username and the password" in advice["locked"]
    assert "SECRET" not in done.stdout + done.stderr
    assert not farface.data.exists()


def test_a_live_camera_is_watched_long_enough_to_measure_faces(classic, material, program, free_port, tmp_path, until):
    clip = tmp_path / "frequent-key-frames.mp4"
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", material.clip, "-g", "15", "-bf", "0", clip], check=True)
    with closing(RtspServer(program, tmp_path, free_port(), password="SECRET")) as server:
        server.publish("hall", clip)
        address = server.url("hall").replace("//", "//viewer:SECRET@")
        until(lambda: classic("doctor", address, "--seconds", 0.1, check=False).returncode == 0)
        report = classic("doctor", address, "--seconds", 4).stdout
    assert "px wide" in report
    assert "SECRET" not in report


def test_a_wrong_login_and_missing_rights_are_told_apart(classic, broker):
    broker.demand_login("box", "right", "topic readwrite farface/#")
    for password, refused in (("wrong", "the login"), ("right", "a message to homeassistant/")):
        mqtt = Mqtt(host="127.0.0.1", port=broker.port, username="box", password=password)
        assert f"refuses {refused}" in fixes(classic.data, mqtt=mqtt)["mqtt"]


def test_faces_that_are_too_small_are_reported(neural, material, models, program, tmp_path):
    small = tmp_path / "small.mp4"
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", material.clip, "-vf", "scale=120:-2", small], check=True)
    cameras = [("far", Camera(source=str(small))), ("near", Camera(source=str(material.clip)))]
    found = fixes(neural.data, cameras, profile="neural", models=models)
    assert list(found) == ["far"]
    assert "too small" in found["far"]


def test_an_open_or_damaged_database_is_reported(classic):
    file = classic.data / "farface.sqlite"
    classic.data.chmod(0o755), file.chmod(0o644)
    assert "chmod 600" in fixes(classic.data)["storage"]
    file.chmod(0o600)
    content = file.read_bytes()
    file.write_bytes(content[:20480] + bytes(8192) + content[28672:])
    assert "damaged" in fixes(classic.data)["storage"]


@pytest.mark.parametrize("table", ["learnt", "faces", "templates", "photos"])
def test_a_flipped_bit_is_reported_and_ends_no_run(neural, material, program, tmp_path, table):
    clip = ffmpeg(program, material.clip, "-t 4", tmp_path / "hall.mp4")
    with neural.api() as farface:
        list(farface.watch(clip))
        row = farface.store.database.value(f"SELECT min(rowid) FROM {table}")
        with farface.store.database.connection.blobopen(table, "content", row) as blob:
            blob[40] ^= 4
    said = neural("doctor", check=False).stdout
    assert "is damaged" in said and "is sound" not in said
    assert "Traceback" not in neural("run", clip).stderr
