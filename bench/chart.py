"""The float32 results as a chart: each runtime's speed, with ONNX Runtime at 1."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.cases import CASES
from bench.engines import BASELINE, OURS, RUNTIMES
from bench.ratios import cases_in, over_baseline, runtimes_in
from bench.results import Results
from bench.suite import THREADS


def draw_panel(axes: Axes, results: Results, cases: list[str], threads: int) -> None:
    runtimes = [name for name in runtimes_in(results, "float32") if name != BASELINE]
    height = 0.8 / len(runtimes)
    for place, name in enumerate(runtimes):
        speeds = [over_baseline(results, case, threads, name) for case in cases]
        bars = axes.barh(
            [row + (place + 0.5) * height - 0.4 for row in range(len(cases))],
            [speed or 0 for speed in speeds],
            height,
            color=RUNTIMES[name].colour,
            label=RUNTIMES[name].title,
        )
        labels = [f"{speed:.2f}" if speed else "no valid result" for speed in speeds]
        weight = "bold" if name == OURS else "normal"
        axes.bar_label(bars, labels, padding=2, fontsize=7, fontweight=weight)
    baseline = RUNTIMES[BASELINE]
    axes.axvline(1, color=baseline.colour, label=baseline.title, zorder=0)
    axes.set_title(f"{threads} thread{'s' if threads > 1 else ''}")
    axes.set_xlabel("Speed relative to ONNX Runtime (more is faster)")
    axes.margins(x=0.1, y=0.01)
    axes.spines[["top", "right"]].set_visible(False)


def draw(results: Results, path: Path) -> None:
    """The path's suffix chooses the format."""
    cases = cases_in(results, "float32")
    figure = Figure(figsize=(10, 1.4 + 0.45 * len(cases)), layout="constrained")
    panels = figure.subplots(1, len(THREADS), sharex=True, sharey=True)
    for axes, threads in zip(panels, THREADS, strict=True):
        draw_panel(axes, results, cases, threads)
    panels[0].set_yticks(range(len(cases)), [CASES[case].title for case in cases])
    panels[0].invert_yaxis()
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=len(RUNTIMES), frameon=False)
    # Text stays text, and the same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "nnrt"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
