"""Named arrays as bytes, for the store."""

from collections.abc import Mapping

import msgspec
import numpy as np

from recognizer.faces import Array

_decoder = msgspec.msgpack.Decoder(dict[str, tuple[str, tuple[int, ...], bytes]])


def pack(arrays: Mapping[str, Array]) -> bytes:
    return msgspec.msgpack.encode({name: (a.dtype.str, a.shape, a.tobytes()) for name, a in arrays.items()})


def unpack(data: bytes) -> dict[str, Array]:
    return {name: np.frombuffer(raw, kind).reshape(shape) for name, (kind, shape, raw) in _decoder.decode(data).items()}
