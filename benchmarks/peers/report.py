"""What a section measured, and the tables and plot that are made of all sections."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

START, END = "<!-- `make bench` writes from here -->", "<!-- to here. -->"


class Ratio(BaseModel):
    name: str
    value: float
    unit: str = "x"
    accuracy: str = ""


class Section(BaseModel):
    title: str
    method: str
    rows: list[list[str]]
    """The first is the header."""
    ratios: list[Ratio]
    bars: dict[str, float]
    unit: str
    """Of the bars."""
    machine: str = ""


_SECTIONS = TypeAdapter(dict[str, Section])


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def machine() -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in ("onnxruntime", "numpy"))
    return (
        f"{os.cpu_count()} {platform.machine()} cores, load average {os.getloadavg()[0]:.1f} at the start; "
        f"Python {platform.python_version()}, {versions}."
    )


def table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def ratios(sections: Iterable[Section]) -> str:
    found = (ratio for section in sections for ratio in section.ratios)
    rows = ([each.name, figure(each.value) + each.unit, each.accuracy] for each in found)
    return table([["", "Measured", "Right answers"], *rows])


def details(section: Section) -> str:
    return f"## {section.title}\n\n{section.method}\n\n{table(section.rows)}\n\n{section.machine}"


def saved(docs: Path) -> dict[str, Section]:
    file = docs / "peers.json"
    return _SECTIONS.validate_json(file.read_bytes()) if file.exists() else {}


def save(docs: Path, name: str, section: Section) -> None:
    docs.mkdir(parents=True, exist_ok=True)
    (docs / "peers.json").write_bytes(_SECTIONS.dump_json(saved(docs) | {name: section}, indent=1) + b"\n")


def summary(sections: dict[str, Section], names: Sequence[str]) -> str:
    parts = [ratios(sections[name] for name in names if name in sections)]
    if missing := [f"`{name}`" for name in names if name not in sections]:
        parts.append(f"Not measured: {', '.join(missing)}.")
    return "\n\n".join([*parts, "![The figures behind these ratios, as bars](peers.png)"])


def write_into(page: Path, generated: str) -> None:
    """The text outside the markers stays as it is. A page without them gets them at its end."""
    before, _, rest = (page.read_text("utf-8") if page.exists() else "").partition(START)
    after = rest.partition(END)[2] or "\n"
    page.write_text(f"{before}{START}\n\n{generated}\n\n{END}{after}", "utf-8")


def publish(docs: Path, names: Sequence[str]) -> None:
    from peers.plot import draw

    sections = saved(docs)
    present = [sections[name] for name in names if name in sections]
    write_into(docs / "benchmarks.md", summary(sections, names))
    write_into(docs / "measurements.md", "\n\n".join(map(details, present)))
    draw(present, docs / "peers.png")
