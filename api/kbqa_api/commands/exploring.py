"""`kbqa index`, `find`, `embed`, `similar`, `analogy`, `connections` and `describe`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

import kbqa
from kbqa_api.commands.options import JsonOption, KbOption
from kbqa_api.terminal import notify, say, say_json

if TYPE_CHECKING:
    from kbqa.browsing import Entity
    from kbqa.exploring.results import (
        Analogy,
        Built,
        Connections,
        Description,
        Match,
        Matches,
        NamedEntity,
        Similar,
    )
    from kbqa.reply import Triple

app = typer.Typer()

EntityArgument = Annotated[str, typer.Argument(help="An entity's name or id.")]
LimitOption = Annotated[int, typer.Option("--limit", metavar="N", help="The most results to give.")]
_LIMIT = 10


@app.command()
def index(kb: KbOption, as_json: JsonOption = False) -> None:
    """Build the index that `find` searches. Run it again after a large change."""
    from kbqa import exploring

    with kbqa.KnowledgeBase(kb) as base:
        (say_json if as_json else _say_built)(exploring.build_index(base))


@app.command()
def find(
    description: Annotated[str, typer.Argument(help='Such as "city in Texas on the Mexican border".')],
    kb: KbOption,
    limit: LimitOption = _LIMIT,
    as_json: JsonOption = False,
) -> None:
    """Find entities by what they are, like a reverse dictionary."""
    from kbqa import exploring

    with kbqa.KnowledgeBase(kb) as base:
        (say_json if as_json else _say_found)(exploring.find(base, description, limit))


@app.command()
def embed(
    kb: KbOption,
    epochs: Annotated[int, typer.Option("--epochs", metavar="N", help="Passes over the facts.")] = 6,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="The seed of training.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Train the vectors that `similar` and `analogy` use. Run it again after a large change."""
    from kbqa import exploring

    with kbqa.KnowledgeBase(kb) as base:
        (say_json if as_json else _say_built)(exploring.embed(base, epochs, seed))


@app.command()
def similar(
    entity: EntityArgument, kb: KbOption, limit: LimitOption = _LIMIT, as_json: JsonOption = False
) -> None:
    """List the entities whose facts are most like this one's."""
    from kbqa import exploring

    with kbqa.KnowledgeBase(kb) as base:
        (say_json if as_json else _say_similar)(exploring.similar(base, entity, limit))


@app.command()
def analogy(
    a: EntityArgument,
    b: EntityArgument,
    c: EntityArgument,
    kb: KbOption,
    limit: LimitOption = _LIMIT,
    as_json: JsonOption = False,
) -> None:
    """A is to B as what is to C?"""
    from kbqa import exploring

    with kbqa.KnowledgeBase(kb) as base:
        (say_json if as_json else _say_analogy)(exploring.analogy(base, a, b, c, limit))


@app.command()
def connections(
    start: EntityArgument,
    end: EntityArgument,
    kb: KbOption,
    limit: LimitOption = _LIMIT,
    as_json: JsonOption = False,
) -> None:
    """Show the shortest chains of facts between two entities."""
    from kbqa import exploring

    with kbqa.KnowledgeBase(kb) as base:
        (say_json if as_json else _say_connections)(exploring.connections(base, start, end, limit))


@app.command()
def describe(entity: EntityArgument, kb: KbOption, as_json: JsonOption = False) -> None:
    """Tell of an entity in a short paragraph, with the triples behind it."""
    from kbqa import exploring

    with kbqa.KnowledgeBase(kb) as base:
        (say_json if as_json else _say_description)(exploring.describe(base, entity))


def _say_built(built: Built) -> None:
    if built.notice:
        notify(built.notice)
    say(f"Built for {built.entities:,} entities, in {built.bytes:,} bytes.")


def _say_found(found: Matches) -> None:
    if found.notice:
        notify(found.notice)
    if not found.matches:
        say("Nothing fits. Try other words.")
    _say_matches(found.matches)


def _say_taken(*entities: NamedEntity) -> None:
    for entity in entities:
        if entity.notice:
            notify(entity.notice)


def _say_similar(found: Similar) -> None:
    _say_taken(found.entity)
    say(f"Like {_captioned(found.entity)}:", bold=True)
    _say_matches(found.matches)


def _say_analogy(found: Analogy) -> None:
    _say_taken(found.a, found.b, found.c)
    for answer in found.answers:
        say(f"{found.a.label} is to {found.b.label} as {answer.label} is to {found.c.label}.", bold=True)
        _say_triples(answer.triples)
    if not found.answers:
        say("No stored fact answers this. The embedding's guesses, which are not facts:")
        _say_matches(found.guesses)


def _say_connections(found: Connections) -> None:
    _say_taken(found.start, found.end)
    if not found.chains:
        say(f"No short chain of facts joins {_captioned(found.start)} and {_captioned(found.end)}.")
    for chain in found.chains:
        say(chain.text, bold=True)
        _say_triples(chain.triples)


def _say_description(description: Description) -> None:
    _say_taken(description.entity)
    say(description.text)
    say()
    _say_triples(description.triples)


def _say_matches(matches: Iterable[Match]) -> None:
    for match in matches:
        say(f"{match.score:6.2f}  {_captioned(match)}  {match.id}")


def _say_triples(triples: Iterable[Triple]) -> None:
    for triple in triples:
        say(f"  {triple.subject.label} --{triple.relation.label}--> {triple.object.label}", dim=True)


def _captioned(entity: Entity | Match) -> str:
    return f"{entity.label} ({entity.description[:100]})" if entity.description else entity.label
