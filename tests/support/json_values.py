"""Any JSON value, with the characters that trouble those who look for JSON in text."""

from hypothesis import strategies as st

TEXTS = st.text(max_size=8) | st.lists(
    st.sampled_from(["```", "```json\n", *'{}[]()"\\\n: 1']), max_size=6
).map("".join)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)
