"""The written questions hold together, and the grammar can say what they mean."""

from contextlib import contextmanager, suppress
from random import Random

import pytest

from kbqa import KnowledgeBase
from kbqa.errors import Unanswerable
from kbqa.linking.question import Question
from kbqa.models.model import load_model
from kbqa.models.parser_inputs import MAX_ACTIONS, Keyword
from kbqa.notation.reading import read_query
from kbqa.parsing.missing import is_complete
from kbqa.parsing.parser import Parser
from kbqa.parsing.rules import Malformed
from kbqa.query.execution import Executor, Page
from kbqa.training import annotated
from kbqa.training.oracle import Unwritable
from kbqa.training.parser_replay import replay
from kbqa_ingest import load

NETWORKS = load_model().networks
FIRST_ROWS = Page(50, triples_limit=0)
# benchmarks/check_questions.py checks them all.
DOMAINS = (annotated.domains() + annotated.domains(held_back=True))[::43]


@contextmanager
def executor_on(domain, folder):
    with KnowledgeBase(folder) as kb:
        load(kb, *annotated.graph_files(domain))
        with kb.store.snapshot() as graph:
            yield Executor(graph)


def rows(query, executor):
    return {
        tuple(cell and cell.node.label for cell in row.cells) for row in executor.run(query, FIRST_ROWS).rows
    }


@pytest.mark.parametrize("domain", DOMAINS, ids=lambda domain: domain.name)
def test_written_queries_fit_their_graph_and_survive_the_grammar(domain, tmp_path):
    with executor_on(domain, tmp_path) as executor:
        parser, checked, kept = Parser(executor, NETWORKS), 0, []
        queries = [(entry.query(executor), entry.wordings[0]) for entry in annotated.entries(domain)]
        for query, text in queries[::6]:
            if query and is_complete(query):
                checked += 1
                with suppress(Unwritable):  # most often a name that the wording spells otherwise
                    built = replay(query, parser.prepare(Question(text, NETWORKS), executor)).query
                    kept.append(rows(built, executor) == rows(query, executor))
    assert len(kept) > checked / 2
    assert sum(kept) >= 0.85 * len(kept)


def test_a_join_that_goes_without_saying_takes_no_action(tmp_path):
    with executor_on(annotated.FOLDER / "bike_shop", tmp_path) as executor:
        query = read_query('count(repair.where(customer.city == "Leeds"))', executor)
        parse = Parser(executor, NETWORKS).prepare(Question("How many repairs in Leeds?", NETWORKS), executor)
        played = replay(query, parse)
    pointed = [parse.options.item(each)[0].label for each in played.actions if each > max(Keyword) + 5]
    assert (pointed, played.query) == (["repair", "city", "Leeds"], query)


@pytest.mark.parametrize("name", ["bike_shop", "wikibase_statesmen"])
def test_any_allowed_actions_give_a_tree_that_runs_or_is_declined(name, tmp_path):
    random, ran = Random(0), 0
    with executor_on(annotated.FOLDER / name, tmp_path) as executor:
        question = Question("Did Bo Marsh pay 3 or 10 minutes in March 2024, last year?", NETWORKS)
        parse = Parser(executor, NETWORKS).prepare(question, executor)
        for _ in range(400):
            prompt = next(rule := parse.start())
            try:
                for _ in range(MAX_ACTIONS):
                    allowed = sorted(
                        {*prompt.statuses.nonzero()[0].tolist()} - {Keyword.MISSING, Keyword.BEYOND}
                    )
                    ends = Keyword.END in allowed and random.random() < 0.6
                    prompt = rule.send(Keyword.END if ends else random.choice(allowed))
            except StopIteration as end:
                with suppress(Unanswerable):
                    ran += bool(executor.run(end.value, FIRST_ROWS))
            except Malformed:
                continue
    assert ran > 30
