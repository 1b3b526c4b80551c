"""The start of a run of steps."""

from dataclasses import replace

from kbqa.query.tree import Expression, Follow


def start_of(tree: Expression) -> Expression:
    return start_of(tree.source) if isinstance(tree, Follow) else tree


def starting_at(source: Expression, tree: Expression) -> Expression:
    """The same steps from another start."""
    return replace(tree, source=starting_at(source, tree.source)) if isinstance(tree, Follow) else source
