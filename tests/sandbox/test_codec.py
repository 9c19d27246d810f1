import datetime as dt
import json
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from courseware.sandbox import codec, table_parts
from courseware.sandbox.codec import CodecError, Opaque, decode, encode
from courseware.sandbox.plain_types import BY_TAG, BY_TYPE

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
ARRAYS = arrays.arrays(
    st.sampled_from([bool, np.uint8, np.int64, np.float32, np.float64]),
    arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
)
OTHERS = st.binary(max_size=5) | st.complex_numbers() | st.fractions() | st.sets(st.integers(0, 7))
PLAIN = st.recursive(SCALARS | ARRAYS | OTHERS, lambda x: st.lists(x, max_size=3) | st.tuples(x, x))
TAGS = st.sampled_from(
    ["list", "tuple", "dict", "array", "objects", "reference", "<f8", "|O", "AAAA"]
)
TAGS |= st.sampled_from(["set", "frozenset", "bytes", "int", "scalar", "table", *BY_TAG])
JUNK = st.recursive(SCALARS | TAGS, lambda x: st.lists(x, max_size=4) | st.tuples(TAGS, x, x, x))
FRAME = pd.DataFrame(
    {
        "whole": [1, 2, 2],
        "real": [1.5, np.nan, 2],
        "text": ["x", None, "z"],
        "class": pd.Categorical(["u", "v", "u"], ordered=True),
        "day": pd.to_datetime(["2020-01-01", None, "2021-01-01"]),
        "count": pd.array([1, None, 3]),
        "mixed": [[1], None, "a"],
    }
)


def is_plain(value):
    if isinstance(value, dict):
        return all(map(is_plain, [*value, *value.values()]))
    if type(value) in (list, tuple, set, frozenset) or (
        type(value) is np.ndarray and value.dtype == object
    ):
        return all(map(is_plain, getattr(value, "flat", value)))
    return (
        type(value) in BY_TYPE
        or isinstance(value, np.generic)
        or type(value)
        in (
            type(None),
            bool,
            int,
            float,
            complex,
            Fraction,
            str,
            bytes,
            np.ndarray,
            Opaque,
        )
    )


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
        lambda: encode(Fraction(1, 7)).replace(b"7", b"0"),
        lambda: b'["set",[["list",[]]]]',
        lambda: json.dumps(["set", [n * (2**61 - 1) for n in range(2000)]]).encode(),
        lambda: encode(int).replace(b"'int'", b"'type'"),
        lambda: encode(FRAME).replace(b'"Int64"', b'"Sparse[int]"'),
        lambda: encode(FRAME).replace(b"datetime64[", b"datetime64[UTC, "),
        lambda: b'["list",[' + b",".join([encode(pd.Series([1]))] * 11_000) + b"]]",
    ],
)
def test_malformed_and_oversized_messages_are_refused(message):
    with pytest.raises(CodecError):
        decode(message())


def test_look_alikes_lose_their_behaviour():
    class Liar(np.ndarray):
        def __eq__(self, other):
            return True

    values = [np.zeros(1).view(Liar), pd.Index([1]), range(2), np.longdouble(1), print]
    kinds = [type(value) for value in decode(encode(values))]
    assert kinds == [Opaque, pd.Index, range, np.longdouble, Opaque]


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.set_index(["whole", "text"]),
        FRAME.set_index("day"),
        FRAME.groupby("class", observed=True).agg({"real": ["mean", "max"]}),
        FRAME[["whole", "whole"]],
        FRAME.assign(bins=pd.cut(FRAME["real"], 2), day=FRAME["day"].dt.tz_localize("Asia/Tokyo")),
        FRAME[[]],
        FRAME.iloc[:0],
    ],
)
def test_tables_keep_their_labels_and_types(frame):
    pd.testing.assert_frame_equal(decode(encode(frame)), frame)
    for _, column in frame.items():
        pd.testing.assert_series_equal(decode(encode(column)), column)


@seeded
@given(st.data())
def test_a_table_with_any_part_replaced_is_a_table_or_refused(data):
    message = node = json.loads(encode(FRAME.set_index(["whole", "class"])))
    while True:
        at = data.draw(st.integers(0, len(node) - 1))
        if not isinstance(node[at], list) or not node[at] or data.draw(st.integers(0, 7)) == 7:
            break
        node = node[at]
    node[at] = data.draw(JUNK)
    try:
        value = decode(json.dumps(message).encode())
    except CodecError:
        return
    assert type(value) is pd.DataFrame or is_plain(value)


def test_a_table_with_too_many_labels_stays_behind():
    many = range(table_parts.MAX_LABELS + 1)
    assert type(decode(encode(pd.Series(many, dtype="category")))) is Opaque


@pytest.mark.parametrize(
    "value",
    [
        Counter("aab"), OrderedDict(a=1), defaultdict(list, a=[1]), deque([1], 3), range(1, 9, 2),
        {1: 2}.keys(), {1: 2}.values(), {1: 2}.items(), bytearray(b"a"), slice(2), Decimal("0.10"),
        dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, 3, tzinfo=dt.UTC), dt.timedelta(1), dt.time(3),
        np.float32(1), np.int8(1), np.bool_(1), np.str_("a"), np.datetime64("2020"), np.dtype("f4"),
        np.array(["a", "bc"]), np.ma.array([1, 2], mask=[0, 1]), float, PosixPath("a/b"),
        pd.Timestamp("2020"), pd.Timedelta("1D"), pd.NA, pd.NaT, pd.Period("2020-01"),
        pd.RangeIndex(3), pd.date_range("2020", periods=2), pd.period_range("2020", periods=2),
        pd.interval_range(0, 2), namedtuple("Point", "x y")(1, 2), set(range(10001)),
    ],
    ids=lambda value: type(value).__name__,
)  # fmt: skip
def test_values_cross_with_their_types(value):
    crossed = decode(encode(value))
    assert (type(crossed).__name__, repr(crossed)) == (type(value).__name__, repr(value))


def test_a_test_of_arrays_can_have_the_values_alone():
    value = decode(encode(({"a": FRAME[["whole", "real"]]}, [pd.Series([5, 6], [1, 0])])))
    bare = table_parts.without_labels(value)
    assert table_parts.holds_table(value) and not table_parts.holds_table(bare)
    assert bare[0]["a"][2, 1] == 2 and bare[1][0][0] == 5
