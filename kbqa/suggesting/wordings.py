"""Ways to ask about a relation, the best first, and how a name is put into one."""

import re
from functools import lru_cache

from kbqa import names
from kbqa.models.generator import Generator
from kbqa.models.generator_inputs import SLOT, Lexicon, Style, source_of, stems_of, words_of
from kbqa.models.inputs import PathText
from kbqa.models.model import SHIPPED, load_model
from kbqa.phrasing import is_passive

Wording = tuple[str, ...]

_BEAM = 5
_LEAST_LOG_CHANCE = -2.0
_IMPLIED = {
    "when": stems_of(["date", "year", "time"]),
    "where": stems_of(["place", "location"]),
    "many": stems_of(["number", "count"]),
}
"""The words of a label that a question word says already."""
_GUESSED_ENDINGS = frozenset({"on", "at", "with"})
"""The generator cannot tell which nouns take these: one is on a team, and not on a company."""
_TAKES_THE = re.compile(
    r"\b(united|republic|kingdom|empire|union|islands|river|sea|ocean|gulf|canal|desert)\b"
    r"|^(\w+ )?(university|institute|museum|church|bank|battle|treaty|department|office|district) of\b"
)


@lru_cache(maxsize=1)
def shipped_generator() -> Generator:
    networks = load_model().networks
    return Generator(SHIPPED, Lexicon(networks.tokeniser, networks.words))


@lru_cache(maxsize=2000)
def wordings(fact: PathText) -> list[Wording]:
    """The generator's likely wordings that say just what the fact says. There may be none."""
    written = shipped_generator().write(fact, Style.PLAIN, _BEAM)
    return [
        words for log_chance, words in written if log_chance > _LEAST_LOG_CHANCE and _is_faithful(words, fact)
    ]


def _is_faithful(words: Wording, fact: PathText) -> bool:
    """It has every word of the label, and no word that the fact lacks."""
    said, label = stems_of(list(words)), stems_of(words_of(fact.labels[0][0]))
    implied = frozenset[str]().union(*(_IMPLIED.get(word, ()) for word in words))
    if words[-1] in _GUESSED_ENDINGS and words[-1] not in words_of(fact.labels[0][0]):
        return False
    # "Educated at" is said of the student, and "where did X educate" would turn that round.
    if "did" in words and fact.labels[0][1] and is_passive(fact.labels[0][0]):
        return False
    return label <= said | implied and said <= source_of(fact, Style.PLAIN).stems()


def question_about(name: str, type: str, wording: Wording) -> str:
    """`type` may be empty."""
    if _TAKES_THE.search(f"{name} {type}".lower()) and names.words(name)[:1] != ["the"]:
        name = f"the {name}"
    text = re.sub(r"\ba (?=[aeio])", "an ", " ".join(wording).replace(" 's", "'s"))
    before, _, after = text.partition(SLOT)
    return f"{before.capitalize()}{name}{after}".removesuffix("?") + "?"
