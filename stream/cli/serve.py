"""Commands that serve the web console on stored data, and say who may use it."""

import signal
import time
from contextlib import suppress
from typing import Literal

from stream.cli.options import Common


def serve(*, port: int | None = None, host: str | None = None, common: Common = Common()) -> None:
    """Serve the web console and HTTP API on stored data. For live views, use `run --console`.

    Args:
        port: The port to listen on. The default is 8470.
        host: The address to listen on. The default, 127.0.0.1, is reachable from this machine only.
    """
    from stream.core.logs import configure_logs
    from stream.tasks.upkeep import tidying
    from stream.web.server import console

    given = {key: value for key, value in {"port": port, "host": host}.items() if value is not None}
    settings = common.service_settings(console=given)
    configure_logs(settings.monitoring)
    for ending in (signal.SIGINT, signal.SIGTERM):  # a shell starts background jobs with SIGINT ignored
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt), tidying(settings), console(settings, None):
        while True:  # signal.pause would miss a signal that another thread took
            time.sleep(0.5)


def tokens(
    *,
    add: str | None = None,
    role: Literal["viewer", "admin"] = "viewer",
    revoke: str | None = None,
    common: Common = Common(),
) -> None:
    """List the console's named tokens, or add or revoke one.

    Args:
        add: Print a new token with this name. It is not shown again.
        role: Of the new token. A viewer can change and export nothing.
        revoke: End this name's token, and its sign-ins.
    """
    with common.open() as farface:
        if add is not None:
            print(farface.store.tokens.add(add, role))
        elif revoke is not None:
            farface.store.tokens.revoke(revoke)
            print(f"Revoked {revoke}.")
        else:
            for holder in farface.store.tokens.all():
                print(holder.name, holder.role, sep="\t")
