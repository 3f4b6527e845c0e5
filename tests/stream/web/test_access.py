import re
import signal
import socket
import ssl
import stat
import subprocess
import time

import httpx
import pytest

from recognizer.errors import InputError
from stream.web import access
from stream.web.guard import PUBLIC, STATIC


def test_everything_but_health_and_sign_in_needs_the_token(site):
    sighting = site.see(1)
    described = [
        (method, re.sub(r"{\w+}", "1", path.replace("{sighting_id}", sighting.id)))
        for path, methods in site.get("openapi.json")["paths"].items()
        for method in methods
    ]
    files = {f"/static/{file.relative_to(STATIC)}" for file in STATIC.rglob("*.*")} - PUBLIC
    others = ["/", "/api/openapi.json", "/docs", "/nothing", "/healthz/", "/static/base.css%2F..%2Fmain.js", *files]
    assert len(described) > 15
    for method, path in [*described, *(("GET", path) for path in others), ("POST", "/healthz")]:
        assert site.visitor.request(method, path).status_code == 401, path
        assert site.visitor.request(method, path, headers={"Authorization": "Bearer old"}).status_code in (401, 429)
    assert [site.visitor.get(path).status_code for path in PUBLIC] == [200] * 5
    assert len(site.get("people")) == 4


def test_every_reply_forbids_caching_framing_and_outside_scripts(site):
    for reply in (site.api.get("/"), site.api.get("/api/people/1/photos/1"), site.visitor.get("/")):
        assert reply.headers["cache-control"] == "no-store"
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]


def test_a_cookie_stands_in_for_the_token_until_sign_out(site):
    cookie = site.visitor.post("/api/session", headers=site.bearer).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and site.token not in cookie
    assert site.visitor.get("/api/people").status_code == 200
    site.visitor.delete("/api/session")
    assert site.visitor.get("/api/people", headers={"Cookie": cookie.split(";")[0]}).status_code == 401


def test_a_session_expires(site, monkeypatch):
    monkeypatch.setattr(access, "SESSION_SECONDS", 0)
    assert site.visitor.post("/api/session", headers=site.bearer).cookies
    assert site.visitor.get("/api/people").status_code == 401


def test_wrong_sign_ins_lock_the_address_out_for_a_while(site, monkeypatch):
    attempts = [site.visitor.post("/api/session", headers={"Authorization": "Bearer no"}) for _ in range(11)]
    assert [reply.status_code for reply in attempts] == [401] * 10 + [429]
    assert site.api.get("/api/people").status_code == 429
    monkeypatch.setattr(access, "GUESS_SECONDS", 0)
    assert site.api.get("/api/people").status_code == 200


def test_guesses_count_on_any_path_but_an_old_token_counts_once(site):
    def status(token):
        return site.visitor.get("/api/people", headers={"Authorization": f"Bearer {token}"}).status_code

    assert {status("old") for _ in range(30)} == {401}
    assert [status(number) for number in range(10)] == [401] * 9 + [429]


def test_other_sites_cannot_change_anything(site):
    site.visitor.post("/api/session", headers=site.bearer)
    for headers in [
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ]:
        assert site.visitor.delete("/api/people/1", headers=headers).status_code == 403
    assert site.visitor.delete("/api/people/1", headers={"Origin": site.url}).status_code == 204


def test_only_addresses_and_listed_names_are_served(serve):
    site = serve(allowed_hosts=["Box.test:8470"])
    hosts = {"localhost:1": 200, "[::1]:8470": 200, "192.0.2.7": 200, "BOX.test": 200}
    hosts |= {"rebound.test": 400, "127.0.0.1.rebound.test": 400, "[": 400}
    assert {host: site.api.get("/api/people", headers={"Host": host}).status_code for host in hosts} == hosts


def test_large_bodies_are_refused_whether_or_not_they_declare_their_length(site):
    assert site.enroll("Ada", ("big.jpg", bytes(50_000_001))).status_code == 413
    assert site.enroll("Ada", ("big.jpg", bytes(2_000_000))).status_code == 422
    chunks = (b" " * 100_000 for _ in range(3))
    assert site.api.patch("/api/people/1", content=chunks).status_code == 413


def test_health_fails_when_the_pipeline_stalls(live):
    assert live.visitor.get("/healthz").status_code == 200
    live.monitor.ticked = time.monotonic() - 61
    assert live.visitor.get("/healthz").status_code == 503


def test_serve_keeps_its_token_private_and_ends_with_a_stream_open(command, free_port):
    farface, port, tokens = command(), free_port(), []
    for ending in (signal.SIGTERM, signal.SIGINT):
        process = farface.start("serve", "--port", port)
        greeting, file = process.stderr.readline(), farface.data / "console.token"
        assert f"http://127.0.0.1:{port}" in greeting and str(file) in greeting
        tokens.append(file.read_text().strip())
        bearer = {"Authorization": f"Bearer {tokens[-1]}"}
        with httpx.stream("GET", f"http://127.0.0.1:{port}/api/events", headers=bearer, trust_env=False) as reply:
            process.send_signal(ending)
            assert b"connected" in reply.read()  # which raises if the stream was cut and not ended
        assert process.communicate(timeout=30) == ("", "") and process.returncode == 0
        assert tokens[-1] not in greeting and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert tokens[0] == tokens[1]


def test_a_port_in_use_is_one_clear_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} (Address already in use)" in command().refuses("serve", "--port", port)


def test_a_token_file_is_read_as_people_save_it_and_refused_when_weak(site, tmp_path):
    (tmp_path / "console.token").write_bytes(b"\xef\xbb\xbfa long phrase of my own choice\r\n")
    assert access.Access(tmp_path, site.store.tokens).holder("a long phrase of my own choice", "here", False)
    (tmp_path / "console.token").write_text("\n")
    with pytest.raises(InputError, match="delete it"):
        access.Access(tmp_path, site.store.tokens)


def test_tls_serves_with_a_secure_cookie(serve, program, tmp_path):
    certificate, key = tmp_path / "console.pem", tmp_path / "console.key"
    with pytest.raises(InputError, match=r"console\.pem"):
        serve(certificate=certificate, key=key)
    words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=farface -addext subjectAltName=IP:127.0.0.1"
    line = [program("openssl"), *words.split(), "-out", certificate, "-keyout", key]
    subprocess.run(line, check=True, capture_output=True)
    site = serve(certificate=certificate, key=key, client={"verify": ssl.create_default_context(cafile=certificate)})
    assert "Secure" in site.api.post("/api/session").headers["set-cookie"]
