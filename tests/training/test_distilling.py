from random import Random

import numpy as np
import torch

from kbqa.evaluation.simplequestions import Tagged
from kbqa.models import onnx_files
from kbqa.models.inputs import Role, mark_mention
from kbqa.models.model import SHIPPED, load_model
from kbqa.models.networks import Student
from kbqa.training.distilling import distil
from kbqa.training.domains import training_domains
from kbqa.training.fitting import Run
from kbqa.training.varied_questions import VariedQuestions

NETWORKS = load_model().networks
PIECES = NETWORKS.tokeniser.pieces("where was Ida Venn born?")
MENTION = PIECES.covering(10, 18)


def meaning_by(student):
    roles = torch.tensor([mark_mention(PIECES, MENTION).roles])
    with torch.inference_mode():
        return student(torch.from_numpy(NETWORKS.words[PIECES.ids])[None], roles)[0][0].numpy()


def test_torch_rebuilds_the_shipped_student():
    student = Student().eval()
    onnx_files.rebuild(student, SHIPPED / "student.onnx")
    guess = NETWORKS.understand(NETWORKS.embed(PIECES), MENTION, may_guess=True)
    assert guess.is_guess
    assert np.linalg.norm(meaning_by(student) - guess.strongest.meaning) < 0.1


def test_a_student_learns_the_transformers_reading(tmp_path):
    run, (taught, _) = (
        Run(tmp_path, 0, torch.device("cpu")),
        NETWORKS.read_closely(NETWORKS.embed(PIECES), MENTION),
    )
    untrained, trained = (
        meaning_by(distil(SHIPPED, lambda _: mark_mention(PIECES, MENTION), run, steps)) for steps in (0, 12)
    )
    assert np.linalg.norm(trained - taught) < np.linalg.norm(untrained - taught) / 2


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
