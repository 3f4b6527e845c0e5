"""Events as signed HTTP POSTs. The address may hold a secret, so no message shows any part of it."""

import base64
import hashlib
import hmac
import http.client
import ssl
import string
import time
from contextlib import closing
from urllib.parse import quote, unquote, urlsplit

from stream.core.events import Event
from stream.core.settings import Webhook, secret
from stream.outputs.delivery import Undelivered, network_cause
from stream.storage import Store

ANSWER_SECONDS = 8


class WebhookOutput:
    def __init__(self, settings: Webhook, number: int) -> None:
        self.key = f"webhook {hashlib.sha256(settings.url.encode()).hexdigest()[:16]}"
        self.label = f"webhook {number}"
        self._url = urlsplit(settings.url)
        self._secret = secret(settings.secret, settings.secret_env)
        self._tls = ssl.create_default_context() if self._url.scheme == "https" else None

    def refresh(self, store: Store) -> None:
        """A receiver keeps nothing of ours."""

    def send(self, event: Event) -> None:
        body = event.json()
        path = (self._url.path or "/") + (f"?{self._url.query}" if self._url.query else "")
        with closing(self.connect()) as connection:  # http.client follows no redirect and asks no proxy
            try:
                connection.request("POST", quote(path, safe=string.punctuation), body, self._headers(body))
                status = connection.getresponse().status
            except (OSError, http.client.HTTPException) as error:
                raise Undelivered(network_cause(error)) from None
        if not 200 <= status < 300:
            raise Undelivered(f"answered {status}" + (", and redirects are not followed" if status // 100 == 3 else ""))

    def close(self) -> None:
        """Each event has its own connection."""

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

    def _headers(self, body: bytes) -> dict[str, str]:
        stamp = str(int(time.time()))
        headers = {"Content-Type": "application/json", "User-Agent": "farface", "Farface-Timestamp": stamp}
        if self._secret:
            digest = hmac.digest(self._secret.encode(), stamp.encode() + b"." + body, "sha256")
            headers["Farface-Signature"] = f"sha256={digest.hex()}"
        if self._url.username is not None:
            login = f"{unquote(self._url.username)}:{unquote(self._url.password or '')}"
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        return headers
