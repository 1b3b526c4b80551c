"""The `kbqa` command."""

import io
import os
import sys
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from kbqa.errors import KbqaError
from kbqa_api.collector import collect_seldom
from kbqa_api.commands import (
    agents,
    aliases,
    asking,
    bench,
    evaluating,
    exploring,
    graph,
    loading,
    schema,
    serving,
    suggesting,
    teaching,
    training,
)
from kbqa_api.terminal import notify, say


class _Commands(TyperGroup):
    """Ends a command that fails for a reason outside the program with a message, not a traceback."""

    def invoke(self, ctx: Any) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            _fail("Interrupted.", 130)
        except BrokenPipeError:
            # Python flushes standard output once more as it exits, which would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            _fail("Stopped: the output was closed.", 141)
        except (KbqaError, OSError) as error:
            _fail(f"Error: {error}", 1)


def _fail(message: str, status: int) -> NoReturn:
    notify(message)
    raise typer.Exit(status)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"kbqa {version('kbqa')}")
        raise typer.Exit


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _kbqa(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Ask your own knowledge graph in English, and get answers with their supporting triples."""


app.command()(serving.demo)
app.command()(loading.load)
app.command()(loading.remove)
app.command()(asking.ask)
app.command()(serving.serve)
app.command()(graph.info)
app.command()(schema.schema)
app.command()(graph.export)
app.command()(graph.check)
app.command()(graph.drop)
app.command()(teaching.teach)
app.command()(teaching.define)
app.command()(aliases.alias)
app.command()(teaching.glossary)
app.command("eval")(evaluating.evaluate)
app.command()(training.train)
app.command()(training.train_model)
app.add_typer(exploring.app)
app.add_typer(suggesting.app)
app.add_typer(agents.app)
app.add_typer(bench.app, name="bench")


def main() -> None:
    collect_seldom()
    # JSON and N-Triples are UTF-8, whatever the locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    app(prog_name="kbqa")
