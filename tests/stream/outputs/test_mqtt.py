import json
import re
import time
from urllib.parse import unquote

import numpy as np
import pytest

from recognizer.errors import InputError
from stream.core.health import Health
from stream.core.settings import Camera, Mqtt, Settings
from stream.outputs.broker import Broker
from stream.outputs.mqtt import MqttOutput
from stream.tasks.doctor import examine
from stream.tasks.services import start_services

pytestmark = pytest.mark.usefixtures("hurried")
AWKWARD = ["a/#", "+", "../x", "{{ 1 }}", "$SYS", "김민준"]


@pytest.fixture
def running(site, broker):
    def start(cameras=(), **options):
        mqtt = Mqtt(host="127.0.0.1", port=broker.port, **options)
        cameras = {name: Camera(source="x.mp4") for name in cameras}
        return start_services(Settings(data=site.data, mqtt=mqtt, cameras=cameras), site.monitor)

    return start


def events(messages, kind="sighting"):
    return [json.loads(message.payload) for message in messages if message.topic.startswith(f"farface/{kind}/")]


def sensors(retained):
    found = [json.loads(payload) for topic, payload in retained.items() if topic.endswith("/config")]
    return {sensor["name"]: sensor for sensor in found}


def test_a_person_has_a_sensor_from_enrolment_on(site, broker, running, until):
    with running():
        until(lambda: broker.retained().get("farface/status") == "online")
        site.enrol("Ada")
        sensor = until(lambda: sensors(broker.retained()).get("Ada"))
        assert sensor["state_topic"] not in broker.retained()
        event = site.see("Ada")
    retained = broker.retained()
    assert json.loads(retained[sensor["state_topic"]]) == {"time": event.end, "camera": "door", "score": 0.9}
    assert retained[sensor["availability_topic"]] == "offline"


@pytest.mark.parametrize("kind", ["sighting", "identified"])
def test_someone_enrolled_and_seen_just_after_a_refresh_is_last_seen(site, broker, running, until, monkeypatch, kind):
    refresh, seen, heard = MqttOutput.refresh, [], broker.listen()

    def refresh_then_enrol(output, store):
        refresh(output, store)
        if not seen:
            site.enrol("Ada")
            seen.append(site.see("Ada") if kind == "sighting" else site.event("Ada", kind=kind))
            site.monitor.publish(seen[0])

    with running():
        monkeypatch.setattr(MqttOutput, "refresh", refresh_then_enrol)
        until(lambda: events(heard, kind))
    retained = broker.retained()
    assert json.loads(retained[sensors(retained)["Ada"]["state_topic"]])["time"] == seen[0].end


def test_renaming_keeps_the_sensor_and_leaves_no_old_name(site, broker, running):
    ada = site.enrol("Ada")
    with running():
        site.see("Ada")
    before = sensors(broker.retained())["Ada"]
    site.store.people.rename(ada, "Grace")
    with running():
        pass
    assert sensors(broker.retained())["Grace"]["unique_id"] == before["unique_id"]
    assert "Ada" not in str(broker.retained())


@pytest.mark.parametrize("when", ["running", "stopped", "broker down"])
def test_forgetting_removes_the_retained_messages(site, broker, running, until, when):
    ada, _ = site.enrol("Ada"), site.enrol("Bo")
    with running():
        site.see("Ada"), site.see("Bo")
    topics = {name: sensor["state_topic"] for name, sensor in sensors(broker.retained()).items()}
    assert set(topics.values()) <= set(broker.retained())
    if when == "stopped":
        site.store.erase.person(ada)
    with running():
        until(lambda: broker.retained()["farface/status"] == "online")
        heard = broker.listen()
        if when == "broker down":
            broker.stop()
            site.see("Ada")
            site.monitor.publish(site.event("Ada", kind="identified"))
            site.store.erase.person(ada)
            broker.start()
        elif when == "running":
            site.store.erase.person(ada)
        site.see("Bo")
        until(lambda: events(heard))
    retained = broker.retained()
    assert set(sensors(retained)) == {"Bo", "Bo last place", "Bo seen lately"}
    assert topics["Ada"] not in retained
    assert topics["Bo"] in retained
    assert {event["person"] for event in events(heard) + events(heard, "identified")} == {"Bo"}


def test_every_sighting_arrives_after_an_outage_and_a_restart(site, broker, running, until):
    heard = broker.listen()
    with running():
        site.see()
        until(lambda: events(heard))
        broker.stop()
        for _ in range(60):
            site.see()
            time.sleep(0.03)
        broker.start()
        until(lambda: len({event["id"] for event in events(heard)}) == 61)
        broker.stop()
        site.see()
    broker.start()
    with running():
        pass
    until(lambda: events(heard)[-1]["id"] == site.ids()[-1])
    assert list(dict.fromkeys(event["id"] for event in events(heard))) == site.ids()


def test_a_late_sighting_does_not_turn_the_last_seen_time_back(site, broker, running, until):
    ada, heard = site.enrol("Ada"), broker.listen()
    earlier, later = site.event("Ada"), site.event("Ada", kind="identified")
    with running():
        site.monitor.publish(later)
        until(lambda: events(heard, "identified"))
        site.store.sightings.add(earlier, ada, site.face())
    retained = broker.retained()
    assert json.loads(retained[sensors(retained)["Ada"]["state_topic"]])["time"] == later.end


def test_awkward_names_stay_text(site, broker, running, until):
    heard = broker.listen()
    site.monitor.cameras = {name: Health(state="running") for name in AWKWARD}
    with running():
        for name in AWKWARD:
            site.enrol(name)
            site.see(name, camera=name)
    until(lambda: len(events(heard)) == len(AWKWARD))
    topics = [message.topic.split("/") for message in heard if message.topic.startswith("farface/sighting/")]
    assert [unquote(camera) for _, _, camera in topics] == [event["person"] for event in events(heard)] == AWKWARD
    retained = broker.retained()
    kinds = ("", " last place", " seen lately", " camera", " visitor")
    assert set(sensors(retained)) == {name + kind for name in AWKWARD for kind in kinds}
    for sensor in (sensor for sensor in sensors(retained).values() if "value_template" in sensor):
        assert not any(name in sensor["value_template"] for name in AWKWARD)
        assert re.search(r"value_json\.(\w+)", sensor["value_template"])[1] in json.loads(
            retained[sensor["state_topic"]]
        )
    discovery = [topic for topic in retained if topic.startswith("homeassistant/")]
    assert all(re.fullmatch(r"homeassistant/\w+/\w+/\w+/config", topic, re.ASCII) for topic in discovery)


def test_each_camera_has_a_state(site, broker, running, until):
    site.monitor.cameras = {"door": Health(state="running")}
    with running(cameras=["door", "yard"]):
        until(lambda: broker.retained().get("farface/cameras/door") == '{"state":"running"}')
        site.monitor.cameras = {"door": Health(state="offline")}
        until(lambda: broker.retained().get("farface/cameras/door") == '{"state":"offline"}')
    assert broker.retained()["farface/cameras/yard"] == '{"state":"stopped"}'


def test_a_message_that_the_access_rules_refuse_is_not_counted_as_delivered(site, broker, running, until, caplog):
    login = {"username": "box", "password": "s3cret pass"}
    broker.demand_login(*login.values(), "topic readwrite #\ntopic deny farface/sighting/#")
    with running(**login):
        event = site.see()
        until(lambda: "refuses a message to farface/sighting/door" in caplog.text)
    broker.demand_login(*login.values(), "topic readwrite #")
    heard = broker.listen()
    with running(**login):
        assert until(lambda: events(heard))[0]["id"] == event.id
    assert "s3cret" not in caplog.text


def test_an_unset_password_variable_stops_the_start(running):
    with pytest.raises(InputError, match="NO_SUCH_VARIABLE"), running(username="u", password_env="NO_SUCH_VARIABLE"):
        pass


def test_a_short_run_delivers_before_it_exits(classic, material, broker, receiver, tmp_path, until):
    config = tmp_path / "farface.toml"
    config.write_text(f'mqtt = {{host = "127.0.0.1", port = {broker.port}}}\nwebhooks = [{{url = "{receiver.url}"}}]')
    heard = broker.listen()
    printed = classic.events(material.clip, "--config", config)
    until(lambda: heard and heard[-1].payload == b"offline")
    for kind in ("identified", "unknown", "sighting"):
        expected = [event for event in printed if event["type"] == kind]
        assert expected
        assert events(heard, kind) == [event for event in receiver.accepted() if event["type"] == kind] == expected


def test_the_last_will_tells_of_a_crash(classic, material, broker, tmp_path, until):
    (tmp_path / "farface.toml").write_text(f'mqtt = {{host = "127.0.0.1", port = {broker.port}}}')
    process = classic.start("run", material.clip, "--realtime", "--config", tmp_path / "farface.toml")
    until(lambda: broker.retained().get("farface/status") == "online")
    process.kill()
    until(lambda: broker.retained()["farface/status"] == "offline")


def test_tls_needs_a_trusted_certificate(site, broker, running, certificate, monkeypatch, caplog):
    broker.stop()
    broker.start(f"allow_anonymous true\ncertfile {certificate}\nkeyfile {certificate}")
    with running(tls=True):
        site.see()
    assert "CERTIFICATE_VERIFY_FAILED" in caplog.text
    assert site.store.cursors.get("mqtt") == 0
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with running(tls=True):
        pass
    assert site.store.cursors.get("mqtt") == 1


@pytest.mark.parametrize("pictures", [False, True])
def test_a_face_leaves_only_if_asked_for_comes_before_its_event_and_is_not_retained(
    site, broker, running, until, pictures
):
    heard = broker.listen()
    site.monitor.cameras = {"door": Health("running")}
    with running(pictures=pictures):
        site.monitor.publish(site.event(kind="unknown"), np.zeros((112, 112, 3), np.uint8))
        until(lambda: events(heard, "unknown"))
    kinds = [m.topic.split("/")[1] for m in heard if m.topic.endswith("/door") and "cameras" not in m.topic]
    assert kinds == ["pictures"] * pictures + ["visits", "unknown"]
    assert events(heard, "visits")[0]["event_type"] == "unknown"
    assert "farface/pictures/door" not in broker.retained()
    assert ("door face" in sensors(broker.retained())) == pictures


def test_a_late_will_does_not_leave_the_sensors_unavailable(broker, running, until):
    with running():
        until(lambda: broker.retained().get("farface/status") == "online")
        heard = broker.listen()
        Broker(Mqtt(host="127.0.0.1", port=broker.port), ("farface/status", b"offline")).close()
        until(lambda: [m.payload for m in heard if m.topic == "farface/status"][-2:] == [b"offline", b"online"])


def test_events_go_on_where_discovery_is_denied_and_the_status_ends_offline(site, broker, running, until, caplog):
    broker.demand_login("box", "pass", "topic readwrite farface/#")
    heard = broker.listen()
    with running(username="box", password="pass"):
        site.enrol("Ada"), site.see("Ada")
        until(lambda: events(heard))
    assert "Home Assistant will lack entities" in caplog.text
    assert broker.retained()["farface/status"] == "offline"


def test_under_a_write_only_rule_a_forgotten_name_goes_config_first_and_doctor_objects(site, broker, running, until):
    login = {"username": "box", "password": "pass"}
    broker.demand_login(*login.values(), "topic write #")
    ada = site.enrol("Ada")
    with running(**login):
        site.see("Ada")
    site.store.erase.person(ada)
    heard = broker.listen()
    with running(**login):
        until(lambda: any("people" in message.topic and not message.payload for message in heard))
    assert [message.topic.endswith("/config") for message in heard if not message.payload] == [True] * 3 + [False]
    assert "Ada" not in str(broker.retained())
    settings = Settings(data=site.data, profile="classic", mqtt=Mqtt(host="127.0.0.1", port=broker.port, **login))
    assert [each.level for each in examine(settings, [], 1) if each.subject == "mqtt"] == ["FIX"]
