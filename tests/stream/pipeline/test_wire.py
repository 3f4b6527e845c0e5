"""Decoding gives back what was encoded, or raises Malformed, whatever the bytes."""

from contextlib import suppress

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from stream.core.health import Health
from stream.pipeline.transport import wire
from stream.pipeline.transport.messages import Beat, Described, Found, Hello, ToHub, ToWorker
from stream.tracking.findings import Picture, Shot

SAMPLES = [
    Hello("detector", 1, None),
    Beat({"door": Health()}),
    Described(7, np.ones(5, np.float32)),
    Found("door", 3, Shot(1, 2.0, 3.0, 4, (1, 2, 3, 4), 0.5, np.zeros((2, 2, 3), np.uint8))),
    Found("door", 4, Picture(1.0, b"jpeg", 1.0, {1: (1, 2, 3, 4)})),
]
integers = st.integers(-(2**63), 2**64 - 1)
values = st.recursive(
    st.none() | st.booleans() | integers | st.floats() | st.text(max_size=5) | st.binary(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=8,
)


def decode_or_refuse(frames):
    for expected in (ToHub, ToWorker):
        with suppress(wire.Malformed):
            assert isinstance(wire.decode(frames, expected), expected)


@given(arrays.arrays(st.sampled_from(sorted(wire.KINDS)), arrays.array_shapes(min_dims=0, min_side=0, max_side=4)))
def test_arrays_survive_the_wire(array):
    for sent in (array, array.T):
        np.testing.assert_array_equal(wire.decode(wire.encode(Described(1, sent)), ToHub).row, sent, strict=True)


@settings(max_examples=200)
@given(st.lists(st.binary(max_size=40), max_size=3))
def test_any_bytes_are_decoded_or_refused(frames):
    decode_or_refuse(frames)


@settings(max_examples=400)
@given(
    st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 200), st.binary(max_size=2)), min_size=1, max_size=3)
)
def test_damaged_messages_are_decoded_or_refused(message, damage):
    head, *rest = wire.encode(message)
    for place, junk in damage:
        place %= len(head)
        head = head[:place] + junk + head[place + 1 :]
    decode_or_refuse([head, *rest])


@settings(max_examples=200)
@given(st.sampled_from([kind.__name__ for kind in (ToHub | ToWorker).__args__]), st.lists(values, max_size=6))
def test_any_fields_under_a_real_tag_are_decoded_or_refused(tag, fields):
    decode_or_refuse([msgspec.msgpack.encode([tag, *fields]), bytes(8)])


@settings(max_examples=200)
@given(st.sampled_from(["<f4", "|u1"]), st.lists(st.integers(-2, 8) | integers, max_size=3), st.integers(-1, 2))
def test_any_array_reference_is_decoded_or_refused(kind, shape, index):
    decode_or_refuse([msgspec.msgpack.encode(["Described", 1, [kind, shape, index]]), bytes(8)])


@pytest.mark.parametrize(
    "head",
    [
        msgspec.msgpack.encode(["Described", 1, ["|O", [1], 1]]),
        msgspec.msgpack.encode(["Described", 1, ["<f4", [1 << 40], 1]]),
        msgspec.msgpack.encode(["Finish"]),
        b"\x93\xa9Described\x01" + b"\x91" * 100_000 + b"\x00",
    ],
    ids=["objects", "larger than its bytes", "meant for a worker", "deeply nested"],
)
def test_dangerous_messages_are_refused(head):
    with pytest.raises(wire.Malformed):
        wire.decode([head, bytes(8)], ToHub)
