import numpy as np
import pytest

from kbqa import exploring
from kbqa.embedding.graph_vectors import Recipe, train
from kbqa.errors import InputError
from kbqa.exploring.stored import NotBuilt
from kbqa_ingest import load


def test_vectors_predict_facts_that_they_never_saw():
    """Of 200 people in 10 groups, each group has a town and a club. Every seventh club fact is held back."""
    people = np.arange(200)
    towns, clubs = (np.column_stack([people, people * 0 + r, 200 + 10 * r + people % 10]) for r in (0, 1))
    held = people % 7 == 0
    vectors = train(np.concatenate([towns, clubs[~held]]), 220, 2, Recipe(width=32))
    scores = vectors.ends(people[held], 2 * clubs[held, 1]) @ vectors.nodes.T
    assert np.mean(scores.argmax(axis=1) == clubs[held, 2]) > 0.9


def test_the_seed_settles_the_vectors():
    facts = np.array([[0, 0, 1], [1, 0, 2]])
    first, again, other = (train(facts, 3, 1, Recipe(width=4, seed=seed)).nodes for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_similar_gives_other_entities_and_no_values(demo):
    matches = exploring.similar(demo, "Alien", 100).matches
    assert matches[0].label == "Blade Runner"
    assert all(match.id and match.label != "Alien" for match in matches)
    assert [match.score for match in matches] == sorted((match.score for match in matches), reverse=True)


def test_an_analogy_is_answered_by_the_most_telling_stored_fact(demo):
    found = exploring.analogy(demo, "Paris", "France", "Poland")
    assert [answer.label for answer in found.answers] == ["Warsaw"]
    told = [(t.subject.label, t.relation.label, t.object.label) for t in found.answers[0].triples]
    assert told == [("France", "capital", "Paris"), ("Poland", "capital", "Warsaw")]
    assert found.guesses == []


def test_a_predicted_fact_is_a_guess_and_never_an_answer(kb_of):
    lands = "".join(f":Town{n} :within :Land{n} . :Land{n} :seat :Town{n} ." for n in range(12))
    kb = kb_of(lands + ":Hamlet :within :Land0 . :Newtown :within :Newland .")
    exploring.embed(kb)
    found = exploring.analogy(kb, "Town0", "Land0", "Newland")
    assert found.answers == []
    assert found.guesses[0].label == "Newtown"
    assert kb.ask("What is the seat of Newland?").answers == []


def test_entities_that_no_fact_joins_give_only_guesses(demo):
    found = exploring.analogy(demo, "Alien", "Warsaw", "Paris", 3)
    assert (len(found.answers), len(found.guesses)) == (0, 3)


def test_a_missing_or_stale_embedding_and_a_factless_entity_are_explained(kb_of, tmp_path):
    kb = kb_of(':Ann :knows :Bo . :Cy rdfs:comment "a hermit" .')
    with pytest.raises(NotBuilt, match=r"no embedding yet.*kbqa embed"):
        exploring.similar(kb, "Ann")
    exploring.embed(kb)
    with pytest.raises(InputError, match="takes part in no fact"):
        exploring.similar(kb, "Cy")
    kb_of(":Bo :knows :Cy .")
    load(kb, *tmp_path.glob("*.ttl"), replace=True)
    with pytest.raises(NotBuilt, match="has changed"):
        exploring.analogy(kb, "Ann", "Bo", "Cy")
