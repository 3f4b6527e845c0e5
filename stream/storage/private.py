"""How names, pictures and features are stored: with a checksum, and where deleting them leaves nothing behind.

SQLite zeroes what it deletes, but copies the start of a row about as its B-tree grows, and may leave stale copies.
The rest of a long row lies in overflow pages, which are never copied. So each row starts with padding that fills its
share of the B-tree. See "B-tree Pages" at https://sqlite.org/fileformat.html.
"""

import zlib
from collections.abc import Mapping

import msgspec
import numpy as np

from recognizer.errors import InputError
from recognizer.faces import Array

PAGE = 1024  # bytes. Padding wastes half a page on average, so pages are small.
OVERFLOW = PAGE - 4  # bytes of a row in an overflow page
LEAST_IN_TREE = (PAGE - 12) * 32 // 255 - 23
# The tree keeps only its least share of a row if the rest ends in the last 133 bytes of an overflow page.
AIMED_REST = OVERFLOW - 66
COLUMN_BYTES = 4  # about what a number, or the length of a text, takes

_decoder = msgspec.msgpack.Decoder(dict[str, tuple[str, tuple[int, ...], bytes]])


class Damaged(InputError):
    def __init__(self) -> None:
        super().__init__("stored data is damaged: `farface doctor` says which, and what to do")


def padding(*others: object) -> bytes:
    """The padding for a row whose other columns hold these values."""
    texts = (value.encode() if isinstance(value, str) else value for value in others)
    size = sum(len(value) for value in texts if isinstance(value, bytes)) + COLUMN_BYTES * len(others)
    return bytes(LEAST_IN_TREE + (AIMED_REST - size) % OVERFLOW)


def pack(parts: Mapping[str, Array | bytes]) -> bytes:
    """Bytes come back from `unpack` as an array, whose `tobytes` gives them."""
    arrays = {name: np.frombuffer(part, np.uint8) if isinstance(part, bytes) else part for name, part in parts.items()}
    data = msgspec.msgpack.encode({name: (a.dtype.str, a.shape, a.tobytes()) for name, a in arrays.items()})
    return zlib.crc32(data).to_bytes(4) + data


def is_intact(content: object) -> bool:
    return isinstance(content, bytes) and content[:4] == zlib.crc32(content[4:]).to_bytes(4)


def unpack(content: bytes) -> dict[str, Array]:
    if not is_intact(content):
        raise Damaged
    return decode(content[4:])


def decode(data: bytes) -> dict[str, Array]:
    return {name: np.frombuffer(raw, kind).reshape(shape) for name, (kind, shape, raw) in _decoder.decode(data).items()}
