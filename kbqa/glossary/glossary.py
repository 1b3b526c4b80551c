"""All that was taught, ready to be applied to questions."""

from kbqa.glossary.corrections import Corrections
from kbqa.glossary.entries import Alias, Definition, Document
from kbqa.glossary.value_aliases import ValueAliases
from kbqa.glossary.words import Words, is_backward


class Glossary:
    """For one version of a graph."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.corrections = Corrections(document.corrections)
        words: list[Definition | Alias] = [*document.definitions, *filter(is_backward, document.aliases)]
        self.words = Words([(each.key, each) for each in words])
        self.hints = Words([(each.key, word) for each in document.corrections for word in each.words], True)
        """What corrected questions call relations. They are tried where the model would decline."""
        self.values = ValueAliases(document.aliases)
