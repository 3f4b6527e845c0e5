"""One connection to an MQTT broker, on which each call waits for the broker's answer.

It never reconnects, because the client library would then resend old messages, a forgotten person's among them.
"""

import queue
from collections.abc import Callable, Sequence
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.reasoncodes import ReasonCode

from stream.core.settings import Mqtt, secret
from stream.outputs.delivery import Refused, Undelivered, network_cause

ANSWER_SECONDS = 5
KEEPALIVE_SECONDS = 20  # the broker publishes the last will after one and a half times this


class Broker:
    def __init__(self, settings: Mqtt, last_will: tuple[str, bytes] | None = None, client_id: str = "") -> None:
        """With a `client_id`, the broker ends an earlier connection of that id at once, and not after this one."""
        self.on_message: Callable[[str, bytes], None] = lambda *_: None  # for those that are not retained
        self._answers: queue.SimpleQueue[Sequence[ReasonCode] | None] = queue.SimpleQueue()
        self._retained: dict[str, bytes] = {}
        self._client = client = Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5, reconnect_on_failure=False
        )
        # Version 5, because earlier ones acknowledge a message that the broker's access rules refuse.
        client.on_connect = client.on_publish = lambda _, __, ___, reason, ____: self._answers.put([reason])
        client.on_subscribe = client.on_unsubscribe = lambda _, __, ___, reasons, ____: self._answers.put(reasons)
        client.on_disconnect = lambda *_: self._answers.put(None)
        client.on_message = self._note
        client.connect_timeout = ANSWER_SECONDS
        client.username_pw_set(settings.username, secret(settings.password, settings.password_env))
        if settings.tls:
            client.tls_set()
        if last_will:
            client.will_set(*last_will, qos=1, retain=True)
        try:
            client.connect(settings.host, settings.port, KEEPALIVE_SECONDS)
        except (OSError, UnicodeError) as error:
            raise Undelivered(network_cause(error)) from None
        client.loop_start()
        try:
            self._await("the login")
        except Refused:
            self.close()
            raise

    @property
    def is_connected(self) -> bool:
        return self._client.is_connected()

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> None:
        self._client.publish(topic, payload, qos=1, retain=retain)
        self._await(f"a message to {topic}")

    def subscribe(self, pattern: str) -> None:
        self._client.subscribe(pattern)
        self._await(f"a subscription to {pattern}")

    def retained(self, pattern: str) -> dict[str, bytes]:
        """What the broker keeps under these topics. It sends that before it answers the next request."""
        self._retained = {}
        self.subscribe(pattern)
        self._client.unsubscribe(pattern)
        self._await("the end of a subscription")
        return dict(self._retained)

    def close(self) -> None:
        """The broker then sends the last will."""
        self._client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))
        self._client.loop_stop()

    def _note(self, _: Client, __: Any, message: MQTTMessage) -> None:
        if message.retain:
            self._retained[message.topic] = bytes(message.payload)
        else:
            self.on_message(message.topic, bytes(message.payload))

    def _await(self, request: str) -> None:
        try:
            reasons = self._answers.get(timeout=ANSWER_SECONDS)
        except queue.Empty:
            problem = "the broker does not answer"
        else:
            if refusal := next((reason for reason in reasons or () if reason.is_failure), None):
                raise Refused(f"the broker refuses {request} ({refusal})")
            if reasons is not None:
                return
            problem = "the broker closed the connection"
        self.close()  # a late answer would be taken for that of the next request
        raise Undelivered(problem)
