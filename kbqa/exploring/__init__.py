"""Ways into an unfamiliar graph: find by description, similar entities, analogies, connections, a summary."""

from kbqa.exploring.connections import connections
from kbqa.exploring.describing import describe
from kbqa.exploring.finding import build_index, find
from kbqa.exploring.similarity import analogy, embed, similar

__all__ = ["analogy", "build_index", "connections", "describe", "embed", "find", "similar"]
