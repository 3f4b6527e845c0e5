"""Requests to someone else's web server. They follow no redirect and ask no proxy."""

import base64
import http.client
import ssl
import string
from contextlib import closing
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from stream.outputs.delivery import Undelivered, network_cause

ANSWER_SECONDS = 8
MOST_ANSWER_BYTES = 8 << 20


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class WebServer:
    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        self._tls = ssl.create_default_context() if self._url.scheme == "https" else None

    def request(self, method: str, below: str, body: bytes | None, headers: dict[str, str]) -> Answer:
        """`below` is added to the address's path. Only the answer to a GET is read."""
        path = self._url.path.rstrip("/") + below if below else self._url.path or "/"
        path += f"?{self._url.query}" if self._url.query else ""
        headers = {"Content-Type": "application/json", "User-Agent": "farface"} | headers
        if self._url.username is not None:
            login = f"{unquote(self._url.username)}:{unquote(self._url.password or '')}"
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        with closing(self.connect()) as connection:
            try:
                connection.request(method, quote(path, safe=string.punctuation), body, headers)
                answer = connection.getresponse()
                return Answer(answer.status, answer.headers, answer.read(MOST_ANSWER_BYTES) if method == "GET" else b"")
            except (OSError, http.client.HTTPException) as error:
                raise Undelivered(network_cause(error)) from None

    def connect(self) -> http.client.HTTPConnection:
        host, port = self._url.hostname or "", self._url.port or (443 if self._tls else 80)
        connection = (
            http.client.HTTPSConnection(host, port, timeout=ANSWER_SECONDS, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(host, port, timeout=ANSWER_SECONDS)
        )
        try:
            connection.connect()
        except (OSError, UnicodeError) as error:
            raise Undelivered(network_cause(error)) from None
        return connection
