"""Checks model-written questions against their graphs.

python benchmarks/check_questions.py FOLDER... [--answers | --schema]
"""

import argparse
from pathlib import Path

from question_sets import loaded

from kbqa.errors import InputError, Unanswerable
from kbqa.notation.resolver import slug
from kbqa.parsing.missing import is_complete
from kbqa.query.execution import Executor, Page
from kbqa.training.annotated import entries, graph_files


def show_schema(executor: Executor) -> None:
    for relation in executor.index.relations.values():
        nodes = executor.nodes(relation.examples[0])
        print(f"{slug(relation.label)}: {' -> '.join(nodes[key].label[:40] for key in relation.examples[0])}")


def check(domain: Path, executor: Executor, shows_answers: bool) -> int:
    faults = count = 0
    for entry in entries(domain):
        count += len(entry.wordings)
        try:
            query = entry.query(executor)
            rows = executor.run(query, Page(3, 0, 0)).rows if query and is_complete(query) else None
        except (InputError, Unanswerable) as error:
            faults += 1
            print(f"{domain.name}:{entry.line}: FAULT {error}")
            continue
        if rows == [] or (rows and shows_answers):
            shown = "; ".join(
                ", ".join(cell.node.label if cell else "-" for cell in row.cells) for row in rows
            )
            print(f"{domain.name}:{entry.line}: {entry.wordings[0][:60]} => {shown[:80] or 'NO ROWS'}")
    print(f"{domain.name}: {count} questions, {faults} faults")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="+", type=Path)
    parser.add_argument("--answers", action="store_true")
    parser.add_argument("--schema", action="store_true")
    arguments = parser.parse_args()
    faults = 0
    for domain in arguments.domains:
        with loaded(graph_files(domain)) as kb, kb.store.snapshot() as graph:
            if arguments.schema:
                show_schema(Executor(graph))
            else:
                faults += check(domain, Executor(graph), arguments.answers)
    raise SystemExit(faults > 0)


if __name__ == "__main__":
    main()
