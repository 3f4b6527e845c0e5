import base64
import json
import re
import socket
import time
from pathlib import Path

import pytest

from stream.core.settings import Settings, Webhook
from stream.outputs import delivery
from stream.tasks.services import start_services

pytestmark = pytest.mark.usefixtures("hurried")


def running(site, *urls, **options):
    webhooks = [Webhook(url=url, **options) for url in urls]
    return start_services(Settings(data=site.data, webhooks=webhooks), site.monitor)


def ids(receiver):
    return [event["id"] for event in receiver.accepted()]


def test_the_documented_check_accepts_our_signature_and_nothing_else(site, receiver, monkeypatch):
    example = {}
    exec(
        re.search(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/events.md").read_text(), re.S)[1], example
    )
    with running(site, receiver.url, secret="schlüssel"):
        site.see(camera="tür")
    (request,) = receiver.requests
    stamp, signature = request.headers["Farface-Timestamp"], request.headers["Farface-Signature"]
    is_genuine = example["is_genuine"]
    assert is_genuine("schlüssel", stamp, signature, request.body)
    assert not is_genuine("other", stamp, signature, request.body)
    assert not is_genuine("schlüssel", str(int(stamp) + 1), signature, request.body)
    assert not is_genuine("schlüssel", stamp, signature, request.body + b" ")
    monkeypatch.setattr(time, "time", lambda: int(stamp) + 3600)
    assert not is_genuine("schlüssel", stamp, signature, request.body)


def test_a_new_output_starts_at_the_present_and_then_misses_nothing(site, receiver):
    site.see()
    with running(site, receiver.url):
        first = site.see()
    unannounced = site.see()
    with running(site, receiver.url):
        pass
    assert ids(receiver) == [first.id, unannounced.id]


@pytest.mark.parametrize("status", [302, 307, 404, 500])
def test_only_success_advances_and_no_redirect_is_followed(site, receiver, until, caplog, status):
    receiver.status = status
    with running(site, receiver.url.replace("//", "//user:p%40ss-SECRET@") + "/hook/ü SECRET?token=a%20SECRET"):
        site.see(), site.see()
        until(lambda: len(receiver.requests) >= 3)
        receiver.status = 200
        until(lambda: len(ids(receiver)) == 2)
    assert ids(receiver) == site.ids()
    assert {request.path for request in receiver.requests} == {"/hook/%C3%BC%20SECRET?token=a%20SECRET"}
    assert base64.b64decode(receiver.requests[0].headers["Authorization"].split()[1]) == b"user:p@ss-SECRET"
    assert caplog.text.count(f"webhook 1: answered {status}") == 1
    assert "SECRET" not in caplog.text
    assert not any(b"SECRET" in file.read_bytes() for file in site.data.iterdir())


def test_new_events_do_not_cut_the_back_off_short(site, receiver, until, monkeypatch):
    monkeypatch.setattr(delivery, "RETRY_SECONDS", (0.05, 0.1, 600))
    receiver.status = 503
    with running(site, receiver.url):
        site.see()
        until(lambda: len(receiver.requests) == 3)
        for _ in range(10):
            site.see()
            time.sleep(0.03)
        assert len(receiver.requests) == 3


def test_identified_goes_ahead_of_waiting_sightings_unless_it_is_stale(site, receiver, until, monkeypatch):
    monkeypatch.setattr(delivery, "RETRY_SECONDS", (600,))
    monkeypatch.setattr(delivery, "FRESH_SECONDS", 1)
    site.enrol("Ada")
    receiver.status = 503
    with running(site, receiver.url):
        sighting = site.see()
        until(lambda: receiver.requests)
        site.monitor.publish(site.event("Ada", kind="identified"))
        time.sleep(1.1)
        site.monitor.publish(fresh := site.event("Ada", kind="identified"))
        receiver.status = 200
    assert receiver.accepted() == [json.loads(fresh.json()), json.loads(sighting.json())]


def test_a_silent_receiver_holds_up_neither_another_nor_the_exit(site, receiver, until, monkeypatch, caplog):
    monkeypatch.setattr(delivery, "PARTING_SECONDS", 0.1)
    monkeypatch.setattr("stream.outputs.web_server.ANSWER_SECONDS", 3600)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        with running(site, f"http://127.0.0.1:{silent.getsockname()[1]}", receiver.url):
            site.see()
            until(lambda: ids(receiver))
        assert "webhook 1 has not had every sighting" in caplog.text
    assert sorted(row[0] for row in site.store.database.execute("SELECT seq FROM cursors")) == [0, 1]


def test_https_needs_a_trusted_certificate(site, receiver, certificate, monkeypatch, caplog):
    with running(site, receiver.url):
        site.see()
    assert "CERTIFICATE_VERIFY_FAILED" in caplog.text
    assert ids(receiver) == []
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with running(site, receiver.url):
        pass
    assert ids(receiver) == site.ids()
