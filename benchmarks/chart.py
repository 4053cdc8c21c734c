"""Draws docs/speed.svg from the first table of docs/performance.md."""

from __future__ import annotations

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"


def draw() -> None:
    table = (DOCS / "performance.md").read_text().partition("| --- |")[2].partition("\n\n")[0]
    rows = re.findall(r"^\| (.+?) \| ([\d.]+) ", table.replace("`", ""), re.MULTILINE)[::-1]
    figure = Figure(figsize=(7, 2.2), layout="constrained")
    axes = figure.subplots()
    colours = ["#2b6cb0" if name.startswith("tfidf") else "#a0aec0" for name, _ in rows]
    bars = axes.barh([name for name, _ in rows], [float(s) for _, s in rows], color=colours)
    axes.bar_label(bars, fmt="%.0f s", padding=3)
    axes.set(title="1 GB of text on 2 cores, Parquet to Parquet", xticks=[])
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.margins(x=0.1)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw()
