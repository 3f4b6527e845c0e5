"""The background services of a run. Each is imported and started only if the settings ask for it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from stream.config import Settings
from stream.monitor import Monitor
from stream.outputs.delivery import Output, delivering
from stream.tasks.upkeep import tidying


@contextmanager
def start_services(settings: Settings, monitor: Monitor) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(tidying(settings))
        couriers = stack.enter_context(delivering(_outputs(settings, monitor), settings.data, monitor))
        if settings.monitoring.port:
            from stream.outputs.metrics import serving_metrics

            stack.enter_context(serving_metrics(settings, monitor, couriers))
        if settings.console.enabled:
            from stream.web.server import console

            stack.enter_context(console(settings, monitor))
        if address := os.environ.get("NOTIFY_SOCKET"):
            from stream.outputs.systemd import notifying

            stack.enter_context(notifying(address, monitor))
        yield


def _outputs(settings: Settings, monitor: Monitor) -> list[Output]:
    outputs: list[Output] = []
    if settings.mqtt:
        from stream.outputs.mqtt import MqttOutput

        outputs.append(MqttOutput(settings.mqtt, monitor, settings.cameras))
    if settings.webhooks:
        from stream.outputs.webhook import WebhookOutput

        outputs += [WebhookOutput(webhook, number) for number, webhook in enumerate(settings.webhooks, 1)]
    return outputs
