import sys

import pytest

from kbqa import exploring
from kbqa.errors import InputError, MissingExtraError
from kbqa.exploring import reading, stored
from kbqa.exploring.stored import NotBuilt
from kbqa_ingest import load

THINGS = """
    :Velm rdfs:comment "association football club" . :Orra rdfs:comment "diocese of the Catholic Church" .
    :Tusk rdfs:comment "1998 motion picture" . :Pell rdfs:comment "1999 motion picture" .
    :Kyo rdfs:comment "東京 大学" . :Osa rdfs:comment "大阪 空港" .
"""


def labels(kb, description, limit=10):
    return [match.label for match in exploring.find(kb, description, limit).matches]


def test_a_paraphrase_needs_no_shared_word(kb_of):
    kb = kb_of(THINGS)
    assert exploring.build_index(kb).entities == 6
    assert labels(kb, "soccer team", 1) == ["Velm"]
    assert labels(kb, "a bishopric", 1) == ["Orra"]


def test_numbers_and_other_scripts_match_only_themselves(kb_of):
    kb = kb_of(THINGS)
    exploring.build_index(kb)
    assert [labels(kb, text) for text in ("1999", "空港", "2001", "the ?")] == [["Pell"], ["Osa"], [], []]


def test_facts_are_searched_too(demo):
    assert labels(demo, "movie with Sigourney Weaver", 2).count("Alien") == 1


def test_a_graph_without_descriptions_says_so(kb_of, demo):
    kb = kb_of(":Velm :sport :Hockey . :Orra :sport :Chess . :Tusk :sport :Chess .")
    assert "no descriptions" in exploring.build_index(kb).notice
    found = exploring.find(kb, "hockey")
    assert "no descriptions" in found.notice
    assert "Velm" in [match.label for match in found.matches[:2]]
    assert exploring.find(demo, "film").notice is None


def test_a_graph_of_names_alone_cannot_be_indexed_or_embedded(kb_of):
    kb = kb_of(':a rdfs:label "Velm" .')
    for build in (exploring.build_index, exploring.embed):
        with pytest.raises(InputError, match="Load some first"):
            build(kb)


def test_an_index_goes_stale_with_a_replace_but_not_with_an_alias(kb_of, tmp_path):
    kb = kb_of(THINGS)
    with pytest.raises(NotBuilt, match=r"no index yet.*kbqa index"):
        labels(kb, "volcano")
    exploring.build_index(kb)
    kb.add_alias("http://example.org/Velm", "The Velms")
    assert labels(kb, "soccer", 1) == ["Velm"]
    kb_of(':Etna rdfs:comment "volcano" .')
    load(kb, *tmp_path.glob("*.ttl"), replace=True)
    with pytest.raises(NotBuilt, match=r"has changed.*kbqa index"):
        labels(kb, "volcano")
    exploring.build_index(kb)
    assert labels(kb, "volcano", 1) == ["Etna"]


def test_an_index_of_another_format_is_refused(kb_of, monkeypatch):
    kb = kb_of(THINGS)
    exploring.build_index(kb)
    monkeypatch.setattr(stored, "FORMAT_VERSION", stored.FORMAT_VERSION + 1)
    with pytest.raises(NotBuilt, match="another version"):
        labels(kb, "soccer")


def test_a_graph_past_the_limit_is_refused(kb_of, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TRIPLES", 5)
    with pytest.raises(InputError, match="6 triples"):
        exploring.build_index(kb_of(THINGS))


def test_the_missing_extra_is_named(demo, monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    for call in (exploring.build_index, lambda kb: exploring.find(kb, "film")):
        with pytest.raises(MissingExtraError, match="find extra"):
            call(demo)
    assert exploring.similar(demo, "Alien").matches


@pytest.mark.parametrize(("text", "limit"), [(" ", 1), ("x" * 501, 1), ("film", 0), ("film", 101)])
def test_bad_input_is_refused(demo, text, limit):
    with pytest.raises(InputError, match="Give a"):
        exploring.find(demo, text, limit)


@pytest.mark.parametrize("text", ["\ud800 film", "." * 500, "\ufdfa" * 500, "각" * 500, "a\n\0[SEP]"])
def test_odd_text_is_searched_like_any_other(demo, text):
    assert len(labels(demo, text, 3)) <= 3
