"""Who may use the console: the token, the sessions that it opens, and a limit on wrong guesses."""

import secrets
import time
from pathlib import Path

from recognizer.errors import InputError

TOKEN_FILE = "console.token"
SHORTEST_TOKEN = 20  # characters, in a file that a user wrote
SESSION_SECONDS = 30 * 86400
MOST_SESSIONS = 200
MOST_GUESSES = 10  # from one address in GUESS_SECONDS
GUESS_SECONDS = 60
MOST_ADDRESSES = 10_000  # whose guesses are remembered


class Access:
    """Used from the server's event loop alone, so it needs no lock."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / TOKEN_FILE
        self._token = _read_or_make(self.file)
        self._sessions: dict[str, float] = {}  # when each ends
        self._guesses: dict[str, dict[object, float]] = {}  # by address, when each wrong guess was made

    def is_locked_out(self, address: str) -> bool:
        return len(self._recent_guesses(address)) >= MOST_GUESSES

    def accepts(self, token: str, address: str, signing_in: bool) -> bool:
        """Check a token. A script that repeats an old one makes one guess, so it does not lock its owner out."""
        if secrets.compare_digest(token.encode(), self._token):
            return True
        guess = object() if signing_in else hash(token)
        self._guesses[address] = self._recent_guesses(address) | {guess: time.monotonic()}
        if len(self._guesses) > MOST_ADDRESSES:
            del self._guesses[next(iter(self._guesses))]
        return False

    def open_session(self) -> str:
        session = secrets.token_urlsafe()
        self._sessions[session] = time.monotonic() + SESSION_SECONDS
        if len(self._sessions) > MOST_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        return session

    def is_open(self, session: str) -> bool:
        return time.monotonic() < self._sessions.get(session, 0)

    def end_session(self, session: str) -> None:
        self._sessions.pop(session, None)

    def _recent_guesses(self, address: str) -> dict[object, float]:
        oldest = time.monotonic() - GUESS_SECONDS
        return {guess: made for guess, made in self._guesses.get(address, {}).items() if made > oldest}


def _read_or_make(path: Path) -> bytes:
    if not path.exists():
        draft = path.with_suffix(".part")  # so that a full disk leaves no empty token behind
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe() + "\n")
        draft.replace(path)
    token = path.read_text("utf-8-sig", "replace").strip()
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise InputError(
            f"{path}: needs one line of {SHORTEST_TOKEN} or more ASCII characters; delete it for a new one"
        )
    return token.encode()
