"""`kbqa serve` and `kbqa demo`."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import kbqa
from kbqa.errors import MissingExtraError
from kbqa_api.commands.options import HostOption, KbOption, ModelOption, PortOption
from kbqa_api.reply_text import say_reply
from kbqa_api.terminal import say

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
DEMO_GRAPH = Path(__file__).parents[1] / "demo.ttl"
DEMO_QUESTION = "Where was Beckham born?"

PublicOption = Annotated[
    bool,
    typer.Option("--public", envvar="KBQA_PUBLIC", help="Let anyone who can reach --host read the graph."),
]


def serve(
    kb: KbOption,
    host: HostOption = DEFAULT_HOST,
    port: PortOption = DEFAULT_PORT,
    workers: Annotated[
        int, typer.Option(envvar="KBQA_WORKERS", metavar="N", min=1, help="Processes that answer.")
    ] = 1,
    model: ModelOption = None,
    public: PublicOption = False,
) -> None:
    """Answer questions over HTTP."""
    from kbqa_api.server import runner

    runner.serve(kb, model, runner.settings_for(host, public), port, workers)


def demo(
    host: HostOption = DEFAULT_HOST, port: PortOption = DEFAULT_PORT, public: PublicOption = False
) -> None:
    """Answer an example from a built-in graph, then serve it."""
    from kbqa import exploring
    from kbqa_api.server import runner
    from kbqa_ingest import load

    settings = runner.settings_for(host, public)
    with TemporaryDirectory(prefix="kbqa-demo-") as folder:
        location = Path(folder) / "demo.kb"
        with kbqa.KnowledgeBase(location) as base:
            load(base, DEMO_GRAPH)
            say(f"> {DEMO_QUESTION}")
            say_reply(base.ask(DEMO_QUESTION))
            say()
            exploring.embed(base)
            with suppress(MissingExtraError):  # the page then names the extra
                exploring.build_index(base)
        runner.serve(str(location), None, settings, port)
