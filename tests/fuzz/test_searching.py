import re
import warnings

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from fuzz.triage.known import read_lists, shipped_lists
from fuzz.triage.literals import Literals, literals_of
from fuzz.triage.searching import Matches, Search

ATOMS = ["a", "b", "ab", "ba", " ", ".", r"\n", r"\s", r"\S", r"\w", "[^a]", "[ab]", r"[\t-~]", r"\012"]
ATOMS += [r"[\b-~]", r"[\1-~]", r"\x61", "[]a]", "[^]a]", r"[\]|(]", r"\ ", "a*", "ab?", "ab+?", "ba{,2}", "(?#a)"]
ANCHORS = ["^", "$", r"\b", r"\A", r"\Z", "(?<!a)", r"(?<=\n)"]
AROUND = ["(?:%s)", "(?:%s)?", "(?:%s){2}", "(?!%s)", "(?=%s)", "(?i:%s)", "(?s:%s)", "(?>%s)", "%s|", "a|%s"]
pieces = st.recursive(
    st.sampled_from(ATOMS + ANCHORS),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=4).map("".join),
        st.lists(inner, min_size=2, max_size=3).map(lambda arms: f"({'|'.join(arms)})"),
        st.tuples(st.sampled_from(AROUND), inner).map(lambda pair: pair[0] % pair[1]),
    ),
    max_leaves=6,
)


def agrees_with_re(expression, texts):
    compiled = re.compile(expression, re.MULTILINE)
    for text in texts:
        matches = Matches(text)
        assert matches.has(expression) == bool(compiled.search(text))
        lines = {text.count("\n", 0, at) for at in range(len(text) + 1) if compiled.match(text, at)}
        assert {text.count("\n", 0, at) for at in matches.starts(expression)} == lines


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "", "", "", "(?i)", "(?s)", "(?x)"]),
    pieces,
    st.lists(st.text("abA \n", max_size=12), min_size=8, max_size=8),
)
@example("", r"[\b-~]a", ["\na"])
@example("", r"[\1-~]a", ["\na"])
def test_a_search_finds_what_its_expression_does(flags, expression, texts):
    agrees_with_re(flags + expression, texts)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.text("aab1,{}[]()|^$?*\\-", max_size=7))
def test_punctuation_is_read_as_re_reads_it(expression):
    with warnings.catch_warnings(action="ignore"):  # Of sets that a later Python may read as nested.
        try:
            re.compile(expression)
        except re.error:
            assume(False)
        parts = [expression[start:end] for end in range(len(expression) + 1) for start in range(end + 1)]
        agrees_with_re(expression, [*parts, *(re.sub("[^ab]", "", part) for part in parts)])


@pytest.mark.parametrize(
    ("expression", "literals"),
    [
        (r"= load i\d+, ptr", Literals([("= load i",), (", ptr",)], starts_with_word=True)),
        (r"(?:^define )\w+\(", Literals([("define ",)], lead="define ")),
        (r"\b(?:udiv|s(?:rem)) exact?", Literals([(" exac",), ("udiv", "srem")])),
        (r"(?!store)\w+|load", Literals([])),
        (r"(?i)load", Literals([])),
    ],
)
def test_the_words_that_an_expression_needs(expression, literals):
    assert literals_of(expression) == literals


def test_nearly_every_shipped_expression_has_a_word_to_look_for():
    parts = {part for bug in read_lists(shipped_lists()) for part in bug.pattern}
    assert sum(not literals_of(part).needs for part in parts) < len(parts) / 20


def test_a_search_that_has_matched_goes_on_from_there(monkeypatch):
    yielded, search = [], Search.starts

    def starts(self, text):
        for at in search(self, text):
            yielded.append(at)
            yield at

    monkeypatch.setattr(Search, "starts", starts)
    matches = Matches("ab\nb\nab")
    assert matches.has("ab")
    assert yielded == [0]
    assert list(matches.starts("ab")) == list(matches.starts("ab")) == yielded == [0, 5]
