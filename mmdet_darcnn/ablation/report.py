"""The tables as Markdown and JSON, ours beside the paper's, and their curves."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from mmdet_darcnn.ablation.claims import CLAIMS, Claim, verdict
from mmdet_darcnn.ablation.plan import Result, annotation_file
from mmdet_darcnn.ablation.tables import TABLES, Row, Table, configs_of
from mmdet_darcnn.evaluation import Curve, Evaluation, crowded_images, miss_rate_difference, plot_miss_rates
from mmdet_darcnn.evaluation.bootstrap import Difference, fppi_difference
from mmdet_darcnn.files import atomic_write, write_json
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from mmdet_darcnn.formats.predictions import read_predictions


class Scores:
    """The figures and curves of each config whose predictions exist."""

    def __init__(self, results: Mapping[str, Result]) -> None:
        self._truth = cache(read_ground_truth)
        self._figures: dict[str, dict[str, float]] = {}
        self._curves: dict[str, dict[str, Curve]] = {}
        self._differences: dict[tuple[str, ...], Difference | None] = {}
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

    def difference(self, row: Row, other: Row, key: str) -> Difference | None:
        """`row`'s MR or FPPI less `other`'s."""
        before, after = self.curve(other, key), self.curve(row, key)
        if before is None or after is None:
            return None
        compared = (row.config_for(key), row.subset, other.config_for(key), other.subset, key)
        if compared not in self._differences:
            recall = key.partition("@")[2]
            gap = fppi_difference(before, after, float(recall)) if recall else miss_rate_difference(before, after)
            self._differences[compared] = gap
        return self._differences[compared]


def write_report(out: Path, results: Mapping[str, Result], about: str) -> str:
    """Write tables.md, tables.json and a plot for each table that has results, and give the Markdown."""
    scores = Scores(results)
    content, sections = {}, [f"# Ablations\n\n{about}\n\n{_LEGEND}"]
    for number, table in TABLES.items():
        if not any(name in results and results[name].path.exists() for name in configs_of([table])):
            continue
        rows = [_row(row, table, scores) for row in table.rows]
        claims = [judged for claim in CLAIMS if claim.table == number and (judged := _claim(claim, scores))]
        content[str(number)] = dict(title=table.title, rows=rows, claims=claims)
        sections.append(f"## Table {number}: {table.title}\n\n{_rows_markdown(table, rows)}")
        if claims:
            sections.append(_claims_markdown(claims))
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
    "between trainings. A dash is a figure that does not exist, or has not been run. "
    "A claim has held if its whole interval is below 0, and is reversed if it is above."
)


def _has_interval(key: str) -> bool:
    return key.endswith("/MR") or "/FPPI@" in key


def _row(row: Row, table: Table, scores: Scores) -> dict[str, Any]:
    cells = {}
    for key in table.columns:
        paper = table.paper_figure(row, key)
        cells[key] = cell = dict[str, Any](config=row.config_for(key), ours=scores.figure(row, key), paper=paper)
        if _has_interval(key) and row.baseline and (gap := scores.difference(row, row.baseline, key)):
            cell["less_baseline"] = asdict(gap)
    return dict(label=row.label, figures=cells)


def _claim(claim: Claim, scores: Scores) -> dict[str, Any] | None:
    if (gap := scores.difference(claim.better, claim.worse, claim.key)) is None:
        return None
    compared = dict(better=claim.better.label, worse=claim.worse.label, key=claim.key)
    return compared | dict(ours=asdict(gap), paper=claim.paper_difference, verdict=verdict(gap))


def _rows_markdown(table: Table, rows: list[dict[str, Any]]) -> str:
    header = [""]
    for key in table.columns:
        header += [f"ours {key}", *(["less baseline"] if _has_interval(key) else []), f"paper {key}"]
    lines = []
    for row in rows:
        line = [row["label"]]
        for key, cell in row["figures"].items():
            gap = [_interval(cell.get("less_baseline"), key)] if _has_interval(key) else []
            line += [_number(cell["ours"], key), *gap, _number(cell["paper"], key)]
        lines.append(line)
    return _markdown(header, lines)


def _claims_markdown(claims: list[dict[str, Any]]) -> str:
    lines = []
    for claim in claims:
        key = claim["key"]
        ours, paper = _interval(claim["ours"], key), _number(claim["paper"], key, "+")
        lines.append([f"*{claim['better']}* beats *{claim['worse']}*", key, ours, paper, claim["verdict"]])
    return _markdown(["claim", "figure", "our difference", "paper's", "here"], lines)


def _number(value: float | None, key: str, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.{4 if 'FPPI' in key else 2}f}"


def _interval(gap: dict[str, float] | None, key: str) -> str:
    return "-" if gap is None else "{} ({} to {})".format(*(_number(each, key, "+") for each in gap.values()))


def _markdown(header: list[str], lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])


def _curves(table: Table, scores: Scores) -> dict[str, dict[str, Curve]]:
    curves: dict[str, dict[str, Curve]] = {}
    for row in table.rows:
        for part in dict.fromkeys(key.partition("/")[0] for key in table.columns):
            if (curve := scores.curve(row, f"{part}/MR")) is not None:
                curves.setdefault(row.label, {})[row.subset + part] = curve
    return curves
