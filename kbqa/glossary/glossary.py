"""All that was taught, ready to be applied to questions."""

from kbqa.glossary.corrections import Corrections
from kbqa.glossary.entries import Document
from kbqa.glossary.value_aliases import ValueAliases
from kbqa.glossary.words import Words


class Glossary:
    """For one version of a graph."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.corrections = Corrections(document.corrections)
        self.words = Words(document.definitions, document.aliases)
        self.values = ValueAliases(document.aliases)
