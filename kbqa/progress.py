"""Progress of long passes, on standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def track(items: Sequence[_Item], description: str) -> Iterable[_Item]:
    """A bar on a terminal, and nothing elsewhere."""
    from rich import progress  # late: many commands import this module, and few draw a bar
    from rich.console import Console

    console = Console(stderr=True)
    return progress.track(
        items, description, console=console, transient=True, disable=not console.is_terminal
    )
