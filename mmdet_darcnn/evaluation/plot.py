"""The field's usual picture: miss rate against false positives per image, on logarithmic axes."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.evaluation.curves import REFERENCE_FPPI, Curve
from mmdet_darcnn.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = ("png", "pdf", "svg", "jpg", "jpeg")
_TITLES = {"vbox": "Visible body", "fbox": "Full body", "hbox": "Head", "pair": "Head and body"}
_FPPI_RANGE = (1e-3, 1e1)
_MISS_RATE_TICKS = np.array([1, 2, 3, 5, 10, 20, 30, 40, 50, 64, 80, 100])


def plot_format(path: str | Path) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise InputError(f"{path}: a plot's name must end in one of .{', .'.join(FORMATS)}")
    return suffix


def plot_miss_rates(path: str | Path, curves: Mapping[str, Mapping[str, Curve]]) -> None:
    """Draw `curves[detector][box type]`, with a panel for each box type and a colour for each detector."""
    from matplotlib.figure import Figure

    suffix = plot_format(path)
    box_types = [name for name in _TITLES if any(name in by_type for by_type in curves.values())]
    figure = Figure(figsize=(4.8 * len(box_types), 4.4), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(box_types), squeeze=False)[0], box_types, strict=True):
        lines = [
            (label, f"C{i}", by_type[name]) for i, (label, by_type) in enumerate(curves.items()) if name in by_type
        ]
        _draw_panel(axes, lines)
        axes.set_title(f"{_TITLES[name]} ({name})")
    with atomic_write(path) as file:
        figure.savefig(file, format=suffix, dpi=150)


def _draw_panel(axes: Axes, lines: list[tuple[str, str, Curve]]) -> None:
    lowest = 50.0
    for label, colour, curve in sorted(lines, key=lambda line: -line[2].log_average_miss_rate()):
        fppi, miss_rate = _steps(curve)
        lowest = min(lowest, miss_rate[-1])
        axes.step(fppi, miss_rate, color=colour, label=f"{100 * curve.log_average_miss_rate():.2f}%  {label}")
    axes.axvspan(REFERENCE_FPPI[0], REFERENCE_FPPI[-1], color="0.94", zorder=0)  # where MR is read
    axes.set(xscale="log", yscale="log", xlabel="False positives per image", ylabel="Miss rate (%)")
    axes.set_yticks(_MISS_RATE_TICKS, map(str, _MISS_RATE_TICKS))
    axes.set_yticks([], minor=True)
    axes.set(xlim=_FPPI_RANGE, ylim=(0.8 * lowest, 105))
    axes.grid(color="0.8", linewidth=0.5)
    for text in axes.legend(title="MR$^{-2}$", loc="lower left", fontsize="small").get_texts():
        text.set_parse_math(False)  # labels are file names, which may hold a dollar sign


def _steps(curve: Curve) -> tuple[np.ndarray, np.ndarray]:
    """What MR would read at each FPPI in view: the next false positive's miss rate, and then the last."""
    shown = ~curve.hits & (curve.fppi < _FPPI_RANGE[1])
    beyond = np.flatnonzero(curve.fppi >= _FPPI_RANGE[1])
    last = curve.recall[beyond[0]] if len(beyond) else curve.final_recall()
    recall = np.append(curve.recall[shown], last)
    fppi = np.concatenate([[_FPPI_RANGE[0] / 1e6], curve.fppi[shown], _FPPI_RANGE[1:]])
    # A logarithmic axis has no 0, so a curve that finds nearly everyone runs along the lowest tick.
    return fppi, np.maximum(100 * (1 - np.append(recall[0], recall)), _MISS_RATE_TICKS[0])
