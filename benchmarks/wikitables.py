"""Right, declined and wrong replies on WikiTableQuestions' validation tables, with default settings.

python benchmarks/wikitables.py DATA/wikitables
"""

import argparse
import tarfile
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from outcomes import COLUMNS, outcomes, show
from question_sets import loaded, print_header

from kbqa.errors import InputError
from kbqa.evaluation.questions import GoldQuestion
from kbqa.evaluation.web_tables import without_notes
from kbqa.training.corpora import read_json_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, by_table, counts = parser.parse_args().folder, defaultdict(list), Counter()
    for row in read_json_lines(next(folder.glob("valid.jsonl*"))):
        by_table[row["table"]].append(GoldQuestion(question=row["question"], answers=row["answers"]))
    with TemporaryDirectory() as tables, tarfile.open(folder / "tables.tar.gz") as archive:
        archive.extractall(tables, filter="data")
        for table, questions in by_table.items():
            try:
                with loaded([Path(tables, table)]) as kb:
                    counts += outcomes(kb, questions, without_notes)
            except InputError:  # the table needs an option to load
                counts.update(questions=len(questions), declined=len(questions))
    print_header(COLUMNS)
    show(folder.name, counts)


if __name__ == "__main__":
    main()
