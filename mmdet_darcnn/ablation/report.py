"""The tables as Markdown and JSON, ours beside the paper's, and their curves."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from mmdet_darcnn.ablation.plan import Result, annotation_file
from mmdet_darcnn.ablation.tables import TABLES, Row, Table, configs_of
from mmdet_darcnn.evaluation import Curve, Evaluation, crowded_images, miss_rate_difference, plot_miss_rates
from mmdet_darcnn.evaluation.bootstrap import fppi_difference
from mmdet_darcnn.files import atomic_write, write_json
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from mmdet_darcnn.formats.predictions import read_predictions


class Scores:
    """The figures and curves of each config whose predictions exist."""

    def __init__(self, results: Mapping[str, Result]) -> None:
        self._truth = cache(read_ground_truth)
        self._figures: dict[str, dict[str, float]] = {}
        self._curves: dict[str, dict[str, Curve]] = {}
        for name, result in results.items():
            if result.path.exists():
                truth = self._truth(annotation_file(result.cfg.test_dataloader))
                scored = Evaluation(truth, read_predictions(result.path, truth))
                self._figures[name] = scored.figures()
                crowded = crowded_images(truth)
                self._curves[name] = scored.curves | {f"crowd/{k}": c.within(crowded) for k, c in scored.curves.items()}

    def figure(self, row: Row, key: str) -> float | None:
        return self._figures.get(row.config_for(key), {}).get(row.subset + key)

    def curve(self, row: Row, key: str) -> Curve | None:
        if self.figure(row, key) is None:
            return None
        return self._curves[row.config_for(key)][row.subset + key.partition("/")[0]]


def write_report(out: Path, results: Mapping[str, Result], about: str) -> str:
    """Write tables.md, tables.json and a plot for each table that has results, and give the Markdown."""
    scores = Scores(results)
    content, sections = {}, [f"# Ablations\n\n{about}\n\n{_LEGEND}"]
    for number, table in TABLES.items():
        if not any(name in results and results[name].path.exists() for name in configs_of([table])):
            continue
        rows = [_row(row, table, scores) for row in table.rows]
        content[str(number)] = dict(title=table.title, rows=rows)
        sections.append(f"## Table {number}: {table.title}\n\n{_markdown(table, rows)}")
        if curves := _curves(table, scores):
            plot_miss_rates(out / f"table{number}.png", curves)
    write_json(out / "tables.json", dict(about=about, tables=content))
    text = "\n\n".join(sections) + "\n"
    with atomic_write(out / "tables.md") as file:
        file.write(text.encode())
    return text


_LEGEND = (
    '"Ours" is measured by this run. "Paper" is what Zhang et al. report on their own data and recipe. '
    '"Less baseline" has the 95% interval of a paired bootstrap over images; it leaves out the variation '
    "between trainings. A dash is a figure that does not exist, or has not been run."
)


def _has_interval(key: str) -> bool:
    return key.endswith("/MR") or "/FPPI@" in key


def _row(row: Row, table: Table, scores: Scores) -> dict[str, Any]:
    cells = {}
    for index, key in enumerate(table.columns):
        paper = row.paper[index] if index < len(row.paper) else None
        cells[key] = cell = dict[str, Any](config=row.config_for(key), ours=scores.figure(row, key), paper=paper)
        if _has_interval(key) and row.baseline is not None:
            before, after = scores.curve(row.baseline, key), scores.curve(row, key)
            if before is not None and after is not None:
                recall = key.partition("@")[2]
                gap = fppi_difference(before, after, float(recall)) if recall else miss_rate_difference(before, after)
                if gap is not None:
                    cell["less_baseline"] = asdict(gap)
    return dict(label=row.label, figures=cells)


def _markdown(table: Table, rows: list[dict[str, Any]]) -> str:
    header = [""]
    for key in table.columns:
        header += [f"ours {key}", *(["less baseline"] if _has_interval(key) else []), f"paper {key}"]
    lines = [header, ["---"] * len(header)]
    for row in rows:
        line = [row["label"]]
        for key, cell in row["figures"].items():
            digits = 4 if "FPPI" in key else 2
            ours, paper = ("-" if cell[who] is None else f"{cell[who]:.{digits}f}" for who in ("ours", "paper"))
            gap = "-"
            if "less_baseline" in cell:
                gap = "{value:+.{n}f} ({low:+.{n}f} to {high:+.{n}f})".format(**cell["less_baseline"], n=digits)
            line += [ours, *([gap] if _has_interval(key) else []), paper]
        lines.append(line)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _curves(table: Table, scores: Scores) -> dict[str, dict[str, Curve]]:
    curves: dict[str, dict[str, Curve]] = {}
    for row in table.rows:
        for part in dict.fromkeys(key.partition("/")[0] for key in table.columns):
            if (curve := scores.curve(row, f"{part}/MR")) is not None:
                curves.setdefault(row.label, {})[row.subset + part] = curve
    return curves
