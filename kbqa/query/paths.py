"""Where a run of steps starts, and which relations a query follows."""

from dataclasses import replace

from kbqa.query.tree import Expression, Follow, Query, descendants


def start_of(tree: Expression) -> Expression:
    return start_of(tree.source) if isinstance(tree, Follow) else tree


def starting_at(source: Expression, tree: Expression) -> Expression:
    """The same steps from another start."""
    return replace(tree, source=starting_at(source, tree.source)) if isinstance(tree, Follow) else source


def followed_relations(query: Query) -> frozenset[int]:
    walks = (each for each in descendants(query) if isinstance(each, Follow))
    return frozenset(step.relation for walk in walks for step in walk.path)
