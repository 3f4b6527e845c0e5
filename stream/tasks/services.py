"""The background services of a run. Each is imported and started only if the settings ask for it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from stream.core.settings import Settings
from stream.outputs.delivery import Output, delivering
from stream.outputs.monitor import Monitor
from stream.tasks.upkeep import tidying


@contextmanager
def start_services(settings: Settings, monitor: Monitor, is_live: bool = False) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(tidying(settings))
        stack.enter_context(delivering(_outputs(settings, monitor, is_live), settings.data, monitor))
        if address := os.environ.get("NOTIFY_SOCKET"):
            from stream.outputs.systemd import notifying

            stack.enter_context(notifying(address, monitor))
        yield


def _outputs(settings: Settings, monitor: Monitor, is_live: bool) -> list[Output]:
    outputs: list[Output] = []
    if settings.mqtt:
        from stream.outputs.mqtt import MqttOutput

        # A run on recordings has an id of its own, so that it does not push the cameras' run off the broker.
        identity = (
            f"{settings.mqtt.topic} {settings.data.resolve()} {list(monitor.cameras) if is_live else os.getpid()}"
        )
        client_id = f"farface{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        outputs.append(MqttOutput(settings.mqtt, monitor, settings.cameras, client_id))
    if settings.mqtt and settings.frigate:
        from stream.outputs.frigate import FrigateOutput

        outputs.append(FrigateOutput(settings.frigate, settings.mqtt, monitor))
    if settings.webhooks:
        from stream.outputs.webhook import WebhookOutput

        outputs += [WebhookOutput(webhook, number) for number, webhook in enumerate(settings.webhooks, 1)]
    return outputs
