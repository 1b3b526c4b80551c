"""One picture, with a panel of bars for each section."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from peers.report import Section, figure

OURS, THEIRS = "#1f6feb", "#9aa4af"


def draw(sections: Sequence[Section], file: Path) -> None:
    rows = (len(sections) + 1) // 2
    picture = Figure(figsize=(12, 2.2 * rows), layout="constrained")
    for place, section in enumerate(sections, 1):
        axes = picture.add_subplot(rows, 2, place)
        colours = [OURS if label.startswith("kbqa") else THEIRS for label in section.bars]
        bars = axes.barh(list(section.bars), list(section.bars.values()), color=colours)
        axes.bar_label(bars, [figure(value) for value in section.bars.values()], padding=3)
        axes.set_title(f"{section.title}\n{section.unit}", loc="left", fontsize=10)
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.set_xticks([])
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    picture.savefig(file, dpi=90)
