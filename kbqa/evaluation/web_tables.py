"""What WikiTableQuestions' evaluator ignores in a text. It suits no other gold answers."""

import re
import unicodedata

_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("‘’", "'") | dict.fromkeys("“”", '"') | dict.fromkeys("‐‒–—−", "-")
)
_CLOSING_NOTES = re.compile(r"(?<=\S)(?:\s*(?:\[[^\[\]]*\]|[•♦†‡*])|\s+\([^()]*\))+$")
_QUOTED = re.compile(r'^"([^"]+)"$')


def without_notes(text: str) -> str:
    """Also without accents, enclosing quotes and a full stop. A note is a footnote mark or a bracket."""
    letters = (each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each))
    text = _CLOSING_NOTES.sub("", "".join(letters).translate(_PLAIN_MARKS).strip())
    return _CLOSING_NOTES.sub("", _QUOTED.sub(r"\1", text)).removesuffix(".")
