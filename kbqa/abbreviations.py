"""Spells out the abbreviations of headers and table names, from the table in `abbreviations.txt`."""

import re
from functools import cache, lru_cache
from importlib.resources import files

_WORDS = re.compile(r"\([^()]*\)|[^\W_]+(?:[ _][^\W_]+)*")
"""A run of words, or a bracket. That mostly holds a unit, and stays as it is."""


@lru_cache(maxsize=4096)
def unabbreviated(label: str) -> str:
    """Of a label in lower case: "dept nm" gives "department name"."""
    return _WORDS.sub(lambda run: run[0] if run[0].startswith("(") else _in_full(run[0]), label)


def _in_full(run: str) -> str:
    table, words = _table(), run.replace("_", " ").split()
    spelled, at = list[str](), 0
    while at < len(words):
        word, is_last = words[at], at + 1 == len(words)
        if not is_last and (pair := table.get(f"{word}_{words[at + 1]}")):
            spelled.append(pair)
            at += 2
            continue
        placed = (not is_last and table.get(f"{word}_")) or (at > 0 and table.get(f"_{word}"))
        spelled.append(placed or table.get(word, word))
        at += 1
    return run if spelled == words else " ".join(spelled)


@cache
def _table() -> dict[str, str]:
    lines = files("kbqa").joinpath("abbreviations.txt").read_text("utf-8").splitlines()
    entries = (entry.strip() for line in lines if not line.startswith("#") for entry in line.split(","))
    return dict(entry.split("=") for entry in entries if entry)
