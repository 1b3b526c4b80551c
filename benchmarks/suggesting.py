"""Measures the question generator: `bleu DIR KB` and `sheet KB SEED METHOD`."""

from pathlib import Path
from typing import Literal
from unittest.mock import patch

import sacrebleu
import typer

from kbqa import KnowledgeBase
from kbqa.evaluation.simplequestions import SimpleQuestions
from kbqa.models.generator_inputs import SLOT, Style, words_of
from kbqa.models.inputs import PathText
from kbqa.query.schema import Schema
from kbqa.store.protocol import Step
from kbqa.suggesting import suggest
from kbqa.suggesting.facts import PREPOSITIONS
from kbqa.suggesting.wordings import shipped_generator, wordings

app = typer.Typer()


def template(fact: PathText) -> tuple[str, ...]:
    """The baseline: a relation's label in a fixed frame."""
    label, forward = fact.labels[0]
    words = words_of(label.removeprefix("has ").removeprefix("is ")) or ["value"]
    phrase = " ".join(words)
    if words[-1] in PREPOSITIONS:
        verb = ["does", SLOT, words[0][:-1], *words[1:]] if words[0].endswith("s") else ["is", SLOT, *words]
        return ("what", *verb) if forward else ("what", *(() if verb[0] == "does" else ("is",)), *words, SLOT)
    if forward and phrase.endswith("ed") and fact.target in ("date", "year"):
        return "when", "was", SLOT, *words
    return (
        ("what", "is", "the", *words, "of", SLOT) if forward else ("what", "has", SLOT, "as", "its", *words)
    )


@app.command()
def bleu(folder: Path, kb: Path) -> None:
    """BLEU-4 on SimpleQuestions valid. Each system is given the subject's name as the graph has it."""
    questions = SimpleQuestions(folder).questions("valid")
    with KnowledgeBase(kb) as base, base.store.snapshot() as graph:
        keys, schema = {relation.id: key for key, relation in graph.relations().items()}, Schema()
        subjects = graph.node_keys({each.subject for each in questions})
        questions = [each for each in questions if each.relation in keys and each.subject in subjects]
        schema.learn(graph, {keys[each.relation] for each in questions})
        facts = {each.relation: schema.texts((Step(keys[each.relation], True),))[0] for each in questions}
        nodes = graph.nodes(subjects.values())
    references = [" ".join(words_of(each.text)) for each in questions]

    def best(style: Style) -> dict[str, tuple[str, ...]]:
        found = {id: shipped_generator().write(fact, style, 5) for id, fact in facts.items()}
        return {id: written[0][1] if written else () for id, written in found.items()}

    systems = {
        "template": {id: template(fact) for id, fact in facts.items()},
        **{f"generator, {style.name.lower()}": best(style) for style in (Style.PLAIN, Style.CROWD)},
    }
    for name, worded in systems.items():
        texts = [
            " ".join(worded[q.relation]).replace(SLOT, nodes[subjects[q.subject]].label) for q in questions
        ]
        score = sacrebleu.corpus_bleu(
            [" ".join(words_of(text)) for text in texts], [references], tokenize="none"
        )
        print(f"{name}: {score.score:.1f} on {len(texts):,} questions")


@app.command()
def sheet(kb: Path, seed: int, method: Literal["generator", "template"]) -> None:
    """100 suggestions with their facts, to be judged."""
    writer = wordings if method == "generator" else lambda fact: [template(fact)]
    with KnowledgeBase(kb) as base, patch("kbqa.suggesting.suggestions.wordings", writer):
        suggestions, relations = suggest(base, 100, seed).suggestions, base.info().relations
    used = len({each.fact.relation.id for each in suggestions})
    for each in sorted(suggestions, key=lambda each: each.fact.relation.label):
        print(each.question, each.fact.relation.label, each.fact.object.label, sep=" | ")
    print(f"{len(suggestions)} over {used} of {relations} relations")


if __name__ == "__main__":
    app()
