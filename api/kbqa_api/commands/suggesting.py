"""The command that suggests questions."""

import typer

app = typer.Typer()
