"""Messages as ZeroMQ frames: one of msgpack, then one for each array's raw bytes."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from stream.tracking.findings import Message

KINDS = frozenset({"|u1", "|b1", "<f2", "<f4", "<f8", "<i4", "<i8"})


class Malformed(ValueError):
    pass


def encode(message: Message) -> list[bytes]:
    raw: list[bytes] = []

    def refer(value: np.ndarray | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        raw.append(value.tobytes())
        return value.dtype.str, value.shape, len(raw)

    return [msgspec.msgpack.encode(message, enc_hook=refer), *raw]


def decode(frames: Sequence[bytes], expected: Any) -> Any:
    """Decode one of the `expected` message types, or raise Malformed."""

    def array(_: type, reference: Any) -> np.ndarray:
        kind, shape, index = msgspec.convert(reference, tuple[str, tuple[int, ...], int])
        if kind not in KINDS or not 0 < index < len(frames):
            raise ValueError("bad array reference")
        return np.frombuffer(frames[index], kind).reshape(shape)

    try:
        return msgspec.msgpack.decode(frames[0], type=expected, dec_hook=array)
    except (msgspec.DecodeError, ValueError, IndexError, OverflowError, RecursionError) as error:
        raise Malformed(str(error)) from None
