"""Hypothesis strategies for any message of the API, and for any JSON."""

from functools import cache

from google.protobuf.message_factory import GetMessageClass
from hypothesis import strategies as st

NANOS = st.sampled_from([0, 1, 1000, 1_000_000, 120_000_000]) | st.integers(0, 999_999_999)
WELL_KNOWN = {
    "google.protobuf.Timestamp": st.fixed_dictionaries(
        {"seconds": st.integers(-62_135_596_800, 253_402_300_799), "nanos": NANOS}
    ),
    "google.protobuf.Duration": st.builds(
        lambda sign, seconds, nanos: {"seconds": sign * seconds, "nanos": sign * nanos},
        st.sampled_from([1, -1]),
        st.integers(0, 315_575_999_999),
        NANOS,
    ),
}


def messages(descriptor):
    return _fields(descriptor).map(lambda fields: GetMessageClass(descriptor)(**fields))


@cache
def _fields(descriptor):
    if descriptor.full_name in WELL_KNOWN:
        return WELL_KNOWN[descriptor.full_name]
    return st.fixed_dictionaries({}, optional={f.name: _field(f) for f in descriptor.fields})


def _field(field):
    if field.message_type and field.message_type.GetOptions().map_entry:
        return st.dictionaries(st.text(), st.text(), max_size=2)
    if field.message_type:
        value = _fields(field.message_type)
    elif field.enum_type:
        value = st.sampled_from([value.number for value in field.enum_type.values])
    else:
        value = {
            field.TYPE_STRING: st.text(),
            field.TYPE_INT32: st.integers(-(2**31), 2**31 - 1),
            field.TYPE_BOOL: st.booleans(),
        }[field.type]
    return st.lists(value, max_size=3) if field.is_repeated else value


ANY_TEXT = st.text(st.characters(exclude_categories=()))
"""Lone surrogates included."""

ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=5,
)


@st.composite
def damaged(draw, value):
    """`value`, with one part of it, at any depth, replaced by any JSON."""
    if isinstance(value, dict | list) and value and draw(st.integers(0, 5)) < 5:
        place = draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
        copy = value.copy()
        copy[place] = draw(damaged(value[place]))
        return copy
    return draw(ANY_JSON)
