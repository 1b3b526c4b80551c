"""Reads the lists of codes and abbreviations beside this file."""

from collections.abc import Iterator
from importlib.resources import files

from kbqa import english


def entries(file: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each line `head: one, another`, after the name of its `[section]`."""
    section = ""
    for line in files("kbqa.linking").joinpath(file).read_text("utf-8").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            head, _, rest = line.partition(": ")
            yield section, head, rest.split(", ")


def as_listed(words: tuple[str, ...]) -> list[str]:
    """A phrase as it stands, and in the singular."""
    return [" ".join([*words[:-1], last]) for last in (words[-1], *english.singulars(words[-1]))]
