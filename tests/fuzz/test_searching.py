import re

from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.triage.searching import Search, Text

ATOMS = ["a", "b", "ab", "ba", " ", ".", r"\n", r"\s", r"\S", r"\w", "[^a]", "[ab]", r"[\t-~]", r"\012"]
ANCHORS = ["^", "$", r"\b", r"\A", r"\Z", "(?<!a)", r"(?<=\n)"]
pieces = st.recursive(
    st.sampled_from(ATOMS + ANCHORS),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=4).map("".join),
        st.lists(inner, min_size=2, max_size=3).map(lambda arms: f"({'|'.join(arms)})"),
        st.tuples(st.sampled_from(["(?:%s)?", "(?:%s){2}", "(?!%s)", "(?=%s)", "(?i:%s)", "(?s:%s)"]), inner).map(
            lambda pair: pair[0] % pair[1]
        ),
    ),
    max_leaves=6,
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "", "", "(?i)", "(?s)"]),
    pieces,
    st.lists(st.text("abA \n", max_size=12), min_size=8, max_size=8),
)
def test_a_search_finds_what_its_expression_does(flags, expression, texts):
    search = Search(flags + expression)
    for text in texts:
        assert search.finds(Text(text)) == bool(re.search(flags + expression, text, re.MULTILINE))
        lines = {text.count("\n", 0, at) for at in range(len(text) + 1) if search.compiled.match(text, at)}
        assert {text.count("\n", 0, at) for at in search.starts(Text(text))} == lines
