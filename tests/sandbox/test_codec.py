import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from courseware.sandbox import codec
from courseware.sandbox.codec import CodecError, Opaque, decode, encode

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
ARRAYS = arrays.arrays(
    st.sampled_from([bool, np.uint8, np.int64, np.float32, np.float64]),
    arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
)
PLAIN = st.recursive(SCALARS | ARRAYS, lambda x: st.lists(x, max_size=3) | st.tuples(x, x))
TAGS = st.sampled_from(["list", "tuple", "dict", "array", "objects", "opaque", "<f8", "|O", "AAAA"])
JUNK = st.recursive(SCALARS | TAGS, lambda x: st.lists(x, max_size=4) | st.tuples(TAGS, x, x, x))


def is_plain(value):
    if isinstance(value, dict):
        return all(map(is_plain, [*value, *value.values()]))
    if type(value) in (list, tuple) or (type(value) is np.ndarray and value.dtype == object):
        return all(map(is_plain, getattr(value, "flat", value)))
    return type(value) in (type(None), bool, int, float, str, np.ndarray, Opaque)


@seeded
@given(PLAIN)
def test_plain_data_comes_back_the_same(value):
    assert repr(decode(encode(value))) == repr(value)


@seeded
@given(JUNK.map(lambda junk: json.dumps(junk).encode()) | st.binary(max_size=30))
def test_any_message_is_plain_data_or_refused(message):
    try:
        value = decode(message)
    except CodecError:
        return
    assert is_plain(value)


@pytest.mark.parametrize(
    "message",
    [
        lambda: b"[" * 1_000_000,
        lambda: b'["list",[' * 30 + b"1" + b"]]" * 30,
        lambda: b'["list",[' + b"0," * codec.MAX_ITEMS + b"0]]",
        lambda: b'"' + b"x" * codec.MAX_BYTES + b'"',
        lambda: b"9" * 100_000,
        lambda: b'["array",[1000000000000,0],"<f8",""]',
        lambda: b'["array",[-1],"<f8","AAAAAAAAAAA="]',
        lambda: b'["array",[2],"<f8","AAAAAAAAAAA="]',
        lambda: b'["array",[1],"|O","AAAAAAAAAAA="]',
        lambda: b'["objects",[99999999],[]]',
        lambda: b'["dict",[["list",[]]],[1]]',
        lambda: b'{"a":1}',
    ],
)
def test_malformed_and_oversized_messages_are_refused(message):
    with pytest.raises(CodecError):
        decode(message())


def test_look_alikes_lose_their_behaviour():
    class Liar(np.ndarray):
        def __eq__(self, other):
            return True

    values = [np.zeros(1).view(Liar), pd.Series([1]), range(2), np.longdouble(1), print]
    kinds = [type(value) for value in decode(encode(values))]
    assert kinds == [np.ndarray, np.ndarray, list, float, Opaque]
