"""Who may use the console: tokens, the sessions that they open, and a limit on wrong guesses.

A session is a time and a signature, so it outlasts a restart, and ends with its token.
"""

import hmac
import secrets
import time
from pathlib import Path

from recognizer.errors import InputError
from stream.storage.tokens import OWNER, Holder, Tokens, digest_of

TOKEN_FILE = "console.token"
SHORTEST_TOKEN = 20  # characters, in a file that a user wrote
SESSION_SECONDS = 30 * 86400
MOST_GUESSES = 10  # from one address in GUESS_SECONDS
GUESS_SECONDS = 60
MOST_ADDRESSES = 10_000  # whose guesses are remembered


class Access:
    """Used from the server's event loop alone, so it needs no lock."""

    def __init__(self, folder: Path, tokens: Tokens) -> None:
        self.file = folder / TOKEN_FILE
        self._owner, self._tokens = Holder(OWNER, "admin", digest_of(_read_or_make(self.file))), tokens
        self._guesses: dict[str, dict[object, float]] = {}  # by address, when each wrong guess was made

    def is_locked_out(self, address: str) -> bool:
        return len(self._recent_guesses(address)) >= MOST_GUESSES

    def holder(self, token: str, address: str, signing_in: bool) -> Holder | None:
        """Check a token. A script that repeats an old one makes one guess, so it does not lock its owner out."""
        for holder in self._holders():
            if secrets.compare_digest(digest_of(token), holder.digest):
                return holder
        guess = object() if signing_in else hash(token)
        self._guesses[address] = self._recent_guesses(address) | {guess: time.monotonic()}
        if len(self._guesses) > MOST_ADDRESSES:
            del self._guesses[next(iter(self._guesses))]
        return None

    def is_valid(self, holder: Holder) -> bool:
        return holder in self._holders()

    def open_session(self, holder: Holder) -> str:
        return self._signed(f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_urlsafe(12)}", holder)

    def of_session(self, session: str) -> Holder | None:
        claim = session.rpartition(".")[0]
        for holder in self._holders():
            if secrets.compare_digest(session.encode(), self._signed(claim, holder).encode()):
                return holder if time.time() < ends_of(session) and not self._tokens.is_signed_out(claim) else None
        return None

    def _holders(self) -> list[Holder]:
        return [self._owner, *self._tokens.all()]

    def _signed(self, claim: str, holder: Holder) -> str:
        """With the owner's token too, which no backup holds."""
        key = (self._owner.digest + holder.digest).encode()
        return f"{claim}.{hmac.digest(key, claim.encode(), 'sha256').hex()}"

    def _recent_guesses(self, address: str) -> dict[object, float]:
        oldest = time.monotonic() - GUESS_SECONDS
        return {guess: made for guess, made in self._guesses.get(address, {}).items() if made > oldest}


def ends_of(session: str) -> int:
    return int(session.partition(".")[0])


def _read_or_make(path: Path) -> str:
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
    return token
