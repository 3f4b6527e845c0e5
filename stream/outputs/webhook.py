"""Events as signed HTTP POSTs. The address may hold a secret, so no message shows any part of it."""

import hashlib
import hmac
import time

import msgspec

from stream.core.events import Event
from stream.core.settings import Webhook, secret
from stream.outputs.delivery import Undelivered
from stream.outputs.web_server import WebServer
from stream.storage import Store


class WebhookOutput:
    def __init__(self, settings: Webhook, number: int) -> None:
        self.key = f"webhook {hashlib.sha256(settings.url.encode()).hexdigest()[:16]}"
        self.label = f"webhook {number}"
        self.pictures, self._server = settings.pictures, WebServer(settings.url)
        self._secret = secret(settings.secret, settings.secret_env)

    def refresh(self, store: Store) -> None:
        """A receiver keeps nothing of ours."""

    def send(self, event: Event, picture: bytes | None = None) -> None:
        body = msgspec.json.encode(msgspec.to_builtins(event) | ({"picture": picture} if picture else {}))
        status = self._server.request("POST", "", body, self._headers(body)).status
        if not 200 <= status < 300:
            raise Undelivered(f"answered {status}" + (", and redirects are not followed" if status // 100 == 3 else ""))

    def close(self) -> None:
        """Each event has its own connection."""

    def _headers(self, body: bytes) -> dict[str, str]:
        stamp = str(int(time.time()))
        headers = {"Farface-Timestamp": stamp}
        if self._secret:
            digest = hmac.digest(self._secret.encode(), stamp.encode() + b"." + body, "sha256")
            headers["Farface-Signature"] = f"sha256={digest.hex()}"
        return headers
