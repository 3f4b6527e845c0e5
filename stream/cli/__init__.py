"""The `farface` command. Commands import what they need when they run, so that --help is instant."""

import io
import logging
import os
import sqlite3
import sys
from collections.abc import Callable
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from recognizer.errors import InputError
from stream.cli import demo, evaluate, find, people, reports, run, serve, train, upkeep
from stream.cli.progress import complain, hide_addresses
from stream.core.threads import LIBRARY_THREADS

app = App(
    name="farface",
    help="Name enrolled people in camera video, including very small faces.",
    version=lambda: import_module("importlib.metadata").version("farface"),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
COMMANDS: tuple[Callable[..., None], ...] = (
    demo.demo,
    people.enroll,
    people.people,
    people.merge,
    find.find,
    find.forget,
    people.identify,
    run.run,
    reports.sightings,
    reports.report,
    reports.visitors,
    serve.serve,
    serve.tokens,
    run.cameras,
    run.worker,
    run.keys,
    upkeep.doctor,
    upkeep.backup,
    upkeep.restore,
    evaluate.evaluate,
    train.calibrate,
    train.train,
)
for order, command in enumerate(COMMANDS):
    app.command(command, sort_key=order)


def main() -> None:
    os.environ.update(LIBRARY_THREADS)
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may be in any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    logging.basicConfig(format="farface: %(message)s")
    try:
        app(sys.argv[1:], exit_on_error=False, print_error=False)
    except CycloptsError as error:
        _fail(" ".join(hide_addresses(str(error)).split()), status=2)
    except InputError as error:
        _fail(str(error))
    except sqlite3.Error as error:
        _fail(f"the database failed: {error}")
    except BrokenPipeError:  # whoever read our output has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory")
    except KeyboardInterrupt:
        sys.exit(130)


def _fail(message: str, status: int = 1) -> None:
    complain(message)
    sys.exit(status)
