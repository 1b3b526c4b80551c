"""A version names one state of a knowledge base. It starts with the edition, which names its triples."""

import secrets


def new_edition() -> str:
    """The first version of triples that have changed."""
    return secrets.token_hex(12)


def revised(version: str) -> str:
    """Another version of the same triples."""
    return f"{edition_of(version)}.{secrets.token_hex(6)}"


def edition_of(version: str) -> str:
    return version.partition(".")[0]
