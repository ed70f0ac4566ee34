"""Figures as a table for people to read."""

from mmdet_darcnn.evaluation.figures import RECALLS
from mmdet_darcnn.evaluation.subsets import HEIGHTS, VISIBILITIES

_COLUMNS = ("MR", "AP", "AP50", "recall", "JI", *(f"FPPI@{recall}" for recall in RECALLS))


def _describe(ranges: dict, unit: str) -> dict[str, str]:
    (first, (_, low)), (middle, _), (last, (high, _)) = ranges.items()
    return {first: f"under {low} {unit}", middle: f"{low} to {high} {unit}", last: f"from {high} {unit}"}


_NOTES = _describe(HEIGHTS, "px") | _describe(VISIBILITIES, "visible")


def format_table(figures: dict[str, float]) -> str:
    """One row for each key prefix, such as `crowd/vbox`. A dash is a figure that cannot be had."""
    rows: dict[str, dict[str, str]] = {}
    for key, value in figures.items():
        row, _, column = key.rpartition("/")
        rows.setdefault(row, {})[column] = f"{value:.4f}" if column.startswith("FPPI") else f"{value:.2f}"
    columns = [column for column in _COLUMNS if any(column in cells for cells in rows.values())]
    lines = [["", *columns]]
    for row in sorted(rows, key=lambda row: row.count("/")):
        note = _NOTES.get(row.partition("/")[0])
        lines.append([f"{row} ({note})" if note else row, *(rows[row].get(column, "-") for column in columns)])
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]) for label, *cells in lines
    )
