"""Trains a whole model from public data: the networks, and then the parts that build on them."""

import hashlib
import shutil
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel
from rich.console import Console

from kbqa.errors import InputError
from kbqa.models import onnx_files
from kbqa.models.everyday import Everyday
from kbqa.models.generator_inputs import Lexicon
from kbqa.models.model import FACT_RANKER_FILE, SHIPPED
from kbqa.models.runtime import FORMAT_VERSION, Manifest, Networks, commonness
from kbqa.training import base_model
from kbqa.training.completer_fitting import add_completer
from kbqa.training.corpora import Corpora, Loader
from kbqa.training.distilling import School
from kbqa.training.domains import held_back_domains, training_domains
from kbqa.training.fact_ranker import fit_fact_ranker
from kbqa.training.fitting import Run, best_device
from kbqa.training.generating import train_generator
from kbqa.training.lessons import everyday_texts
from kbqa.training.losses import Losses
from kbqa.training.networks import NetworkTrainer
from kbqa.training.parser_recipe import add_parser, continue_parser
from kbqa.training.parser_sources import Sources
from kbqa.training.probes import record_probes
from kbqa.training.ranker_recipe import add_rankers
from kbqa.training.relation_facts import inverses
from kbqa.training.trials import Trials
from kbqa.training.varied_questions import VariedQuestions

_LIBRARIES = ("kbqa", "torch", "onnx", "onnxruntime", "tokenizers", "numpy")
_STUDENT_SIZES = 1_000_000, 30_000, 10_000
"""The questions that the students learn from, and the steps of each student."""


class Settings(BaseModel):
    data: Path
    seed: int = 0
    effort: float = 1.0
    """Scales the length of training."""
    parser_only: bool = False
    """Keep the shipped networks, train the shipped parser further, and fit the rankers."""


def train_model(settings: Settings, out: Path, load: Loader) -> None:
    """Writes the model to `out`. An interrupted run goes on from its checkpoints in `out/unfinished`."""
    work = out / "unfinished"
    corpora = Corpora(settings.data, work / "graphs", load, settings.seed)
    corpora.simple.check()
    _claim(out, work, settings)
    run = Run(work / "checkpoints", settings.seed, best_device())
    if settings.parser_only:
        shutil.copytree(SHIPPED, work, dirs_exist_ok=True)
    else:
        manifest = _train_networks(settings, corpora, run, work)
        (work / "model.json").write_text(manifest.model_dump_json())
        _train_students(settings, corpora, run, work)
        _train_question_models(settings, corpora, run, work)
    (work / "graphs").mkdir(exist_ok=True)
    add_fact_ranker(corpora, work, work / "graphs", settings)
    sources = Sources(settings.data, work / "graphs", load, settings.seed)
    (continue_parser if settings.parser_only else add_parser)(work, sources, run, settings.effort)
    Console(stderr=True, log_path=False).log("Fitting the early exit and the ranker")
    add_rankers(work, sources, run, settings.effort)
    record_probes(work, load)
    # The manifest moves last, so that a folder which has one is whole.
    for path in sorted(work.glob("*.*"), key=lambda path: path.name == "model.json"):
        path.replace(out / path.name)
    shutil.rmtree(work)


def add_fact_ranker(corpora: Corpora, folder: Path, graphs: Path, settings: Settings) -> None:
    domains = held_back_domains()
    domains = domains[: max(round(len(domains) * settings.effort), 1)]
    trials = Trials(Networks(folder), corpora, domains, graphs, settings.seed)
    Console(stderr=True, log_path=False).log("Fitting the ranker of one-fact readings")
    fit_fact_ranker(trials, settings.seed).save(folder / FACT_RANKER_FILE)


def _claim(out: Path, work: Path, settings: Settings) -> None:
    record, wanted = (
        work / "settings",
        settings.model_copy(update={"data": settings.data.resolve()}).model_dump_json(),
    )
    if not record.exists() and out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Name a new folder for the model.")
    if record.exists() and record.read_text() != wanted:
        raise InputError(
            f"{out} holds an unfinished run with other settings. Repeat those, or name a new folder."
        )
    work.mkdir(parents=True, exist_ok=True)
    record.write_text(wanted)


def _train_networks(settings: Settings, corpora: Corpora, run: Run, work: Path) -> Manifest:
    base = base_model.download()
    base.tokeniser.save(work / "tokeniser.json")
    base.words.save(work / "words.npz")
    Console(stderr=True, log_path=False).log("Loading the graphs and reading the questions")
    known = {name: index for index, name in enumerate(corpora.known_relations)}
    penalties = torch.from_numpy(commonness(corpora.offer_counts)).to(run.device)
    losses = Losses(base.tokeniser, base.words, known, penalties, run.device)
    trainer = NetworkTrainer(run, losses, corpora, training_domains(), settings.effort)
    onnx_files.export(trainer.tagger(), work / "tagger.onnx")
    onnx_files.export(trainer.gru(), work / "gru.onnx")
    onnx_files.export(trainer.transformer(base.weights), work / "transformer.onnx")
    return _manifest(settings, corpora, work)


def _train_students(settings: Settings, corpora: Corpora, run: Run, work: Path) -> None:
    networks = Networks(work)
    meanings = [networks.path_meaning(text) for text in everyday_texts(training_domains())]
    Everyday.of(np.array(meanings)[:, -networks.words.width :]).save(work)
    sets = filter(None, (corpora.simple_questions, corpora.wikidata, corpora.web_questions))
    real = [[example.question for example in each.examples] for each in sets]
    questions = VariedQuestions(real, training_domains(), networks.tokeniser)
    asked, steps, tagger_steps = (max(round(each * settings.effort), 2) for each in _STUDENT_SIZES)
    school = School(work, run)
    batches = school.batches(questions.marked, asked)
    onnx_files.export(school.student(batches, steps), work / "student.onnx")
    onnx_files.export(school.tagger_student(batches, tagger_steps), work / "tagger-student.onnx")


def _train_question_models(settings: Settings, corpora: Corpora, run: Run, work: Path) -> None:
    """Those that suggest and complete questions."""
    networks = Networks(work)
    real = [each for each in (corpora.simple_questions, corpora.wikidata) if each]
    lexicon = Lexicon(networks.tokeniser, networks.words)
    train_generator(run, lexicon, real, training_domains(), settings.effort, work)
    add_completer(work, settings.data, lexicon, run, settings.effort)


def _manifest(settings: Settings, corpora: Corpora, work: Path) -> Manifest:
    questions, known = corpora.simple.questions("train"), corpora.known_relations
    with corpora.knowledge_base("simplequestions") as kb, kb.store.snapshot() as graph:
        mirrors = inverses(questions, graph)
    weights = (work / "gru.onnx").read_bytes() + (work / "transformer.onnx").read_bytes()
    return Manifest(
        format_version=FORMAT_VERSION,
        fingerprint=hashlib.sha256(weights).hexdigest()[:16],
        base_model=base_model.NAME,
        seed=settings.seed,
        versions={library: version(library) for library in _LIBRARIES},
        known_relations=known,
        offer_counts=corpora.offer_counts,
        inverses={id: other for id, other in mirrors.items() if other in known},
    )
