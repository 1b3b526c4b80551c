from random import Random

import numpy as np
import pytest
import torch

from kbqa.evaluation.simplequestions import Tagged
from kbqa.models import onnx_files
from kbqa.models.inputs import Role, mark_mention, neighbours
from kbqa.models.model import SHIPPED, load_model
from kbqa.models.students import Student, TaggerStudent
from kbqa.training.distilling import School
from kbqa.training.domains import training_domains
from kbqa.training.fitting import Run
from kbqa.training.varied_questions import VariedQuestions

NETWORKS = load_model().networks
PIECES = NETWORKS.tokeniser.pieces("where was Ida Venn born?")
MENTION = PIECES.covering(10, 18)
VECTORS = torch.from_numpy(NETWORKS.words[PIECES.ids])[None]
NEIGHBOURS = torch.from_numpy(neighbours(len(PIECES.ids)))


def meaning_by(student):
    roles = torch.tensor([mark_mention(PIECES, MENTION).roles])
    with torch.inference_mode():
        return student(VECTORS, roles, NEIGHBOURS)[0, :-2].numpy()


def marks_by(tagger):
    with torch.inference_mode():
        return tagger(VECTORS, NEIGHBOURS)[0].numpy()


def test_torch_rebuilds_the_shipped_students():
    student, tagger, embedded = Student().eval(), TaggerStudent().eval(), NETWORKS.embed(PIECES)
    onnx_files.rebuild(student, SHIPPED / "student.onnx")
    onnx_files.rebuild(tagger, SHIPPED / "tagger-student.onnx")
    assert np.linalg.norm(meaning_by(student) - NETWORKS.guess(embedded, MENTION).strongest.meaning) < 0.1
    assert marks_by(tagger) == pytest.approx(np.array(NETWORKS.span_scores(embedded, guess=True)).T, abs=1)


def test_the_students_learn_their_teachers_readings(tmp_path):
    school = School(SHIPPED, Run(tmp_path, 0, torch.device("cpu")))
    batches = school.batches(lambda _: mark_mention(PIECES, MENTION), 4)
    taught = NETWORKS.understand(NETWORKS.embed(PIECES), MENTION).strongest.meaning
    untrained, trained = (meaning_by(school.student(batches, steps)) for steps in (0, 40))
    assert np.linalg.norm(trained - taught) < np.linalg.norm(untrained - taught) / 2
    opens, closes = marks_by(school.tagger_student(batches, 40)).T
    spans = [(first, last) for last in range(1, len(opens) - 1) for first in range(1, last + 1)]
    assert max(spans, key=lambda span: opens[span[0]] + closes[span[1]]) == (MENTION[0], MENTION[-1])


def test_varied_questions_differ_and_each_marks_one_run_of_pieces():
    real = [Tagged("where was Ida Venn born", (10, 18))]
    questions, random = VariedQuestions([real], training_domains()[:5], NETWORKS.tokeniser), Random(0)
    texts = [questions.marked(random) for _ in range(2000)]
    assert len({tuple(text.ids) for text in texts}) > 1000
    for ids, roles in texts:
        marked = [at for at, role in enumerate(roles) if role == Role.MENTION]
        assert len(ids) == len(roles)
        assert marked == list(range(marked[0], marked[-1] + 1))
        assert 0 < marked[0] <= marked[-1] < len(ids) - 1
