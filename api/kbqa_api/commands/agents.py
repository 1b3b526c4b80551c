"""The command that serves agents."""

import typer

app = typer.Typer()
