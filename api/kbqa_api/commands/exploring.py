"""Commands for exploring a graph."""

import typer

app = typer.Typer()
