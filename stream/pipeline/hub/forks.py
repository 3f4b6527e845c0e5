"""Copies of this process, made before it has threads or data, that wait to become a run's first workers.

They share the libraries that it has imported. A worker that is started afresh spends most of its start importing them.
"""

import os
import signal
import traceback
from collections.abc import Callable, Sequence

import msgspec
import setproctitle

Main = Callable[..., None]


class Fork:
    """Once it has been told what to be, it offers what the supervisor needs of a `subprocess.Popen`."""

    def __init__(self, main: Main) -> None:
        """`main` is given the words of `become`. Its standard input ends when this process does."""
        reading, self._writing = os.pipe()
        self.returncode: int | None = None
        self.pid = os.fork()
        if not self.pid:
            try:
                _wait_for_orders(reading, main)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)  # never return into the caller's code
        os.close(reading)

    def become(self, command: Sequence[str], words: Sequence[str]) -> None:
        """`command` is what `ps` is to show."""
        os.write(self._writing, msgspec.msgpack.encode([" ".join(command), *words]))

    def poll(self, options: int = os.WNOHANG) -> int | None:
        if self.returncode is None and (ended := os.waitpid(self.pid, options))[0]:
            self.returncode = os.waitstatus_to_exitcode(ended[1])
            os.close(self._writing)
        return self.returncode

    def kill(self) -> None:
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)

    def communicate(self) -> None:
        self.poll(0)


def _wait_for_orders(reading: int, main: Main) -> None:
    os.setpgid(0, 0)
    os.dup2(reading, 0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # or the pipes of the other forks would outlast the hub
    if orders := os.read(0, 1 << 16):
        title, *words = msgspec.msgpack.decode(orders)
        setproctitle.setproctitle(title)
        main(*words)
