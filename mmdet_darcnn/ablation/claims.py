"""What the paper concludes from its tables, each as one row that should beat another."""

from dataclasses import dataclass

from mmdet_darcnn.ablation.tables import TABLES, Row
from mmdet_darcnn.evaluation.bootstrap import Difference


@dataclass(frozen=True)
class Claim:
    table: int
    better: Row
    worse: Row
    key: str

    @property
    def paper_difference(self) -> float | None:
        better, worse = (TABLES[self.table].paper_figure(row, self.key) for row in (self.better, self.worse))
        return None if better is None or worse is None else round(better - worse, 4)


def verdict(better_less_worse: Difference) -> str:
    if better_less_worse.high < 0:
        return "held"
    return "reversed" if better_less_worse.low > 0 else "undecided"


def _beats(table: int, better: str, worse: str, *keys: str) -> list[Claim]:
    """In all the table's columns, unless `keys` names some."""
    rows = {row.label: row for row in TABLES[table].rows}
    return [Claim(table, rows[better], rows[worse], key) for key in keys or TABLES[table].columns]


_BASELINE, _FULL = "Baseline (RoIAlign)", "DA-RCNN + Joint NMS"
CLAIMS = (
    *_beats(1, _FULL, _BASELINE),
    *_beats(1, "DA-RCNN", _BASELINE),
    *_beats(1, _FULL, "DA-RCNN"),
    *_beats(1, "DA-RCNN", "Baseline + multi-task", "vbox/MR"),
    *_beats(1, _FULL, "Repulsion loss", "vbox/MR"),
    *_beats(1, _BASELINE, "Soft-NMS", "vbox/MR"),
    *_beats(1, _BASELINE, "Baseline (RoIPool)"),
    *_beats(2, "Sample by head", _BASELINE, "hbox/MR"),
    *_beats(2, _BASELINE, "Sample by head", "vbox/MR"),
    *_beats(2, "Sample by both, 0.5", "Sample by head", "vbox/MR"),
    *_beats(2, "Sample by head", "Sample by both, 0.5", "hbox/MR"),
    *_beats(2, "Crossover", "Sample by both, 0.5", "vbox/MR"),
    *_beats(2, "Crossover", "Sample by head", "vbox/MR"),
    # The claim above in two steps, since our "Crossover" row also gives each part its own label.
    *_beats(2, "Crossover, one label a pair", "Sample by head", "vbox/MR"),
    *_beats(2, "Crossover", "Crossover, one label a pair", "vbox/MR"),
    *_beats(3, "FC", "None"),
    *_beats(3, "FC", "Spatial"),
    *_beats(4, "λ = 0.8", "λ = 0.5"),
    *_beats(5, _FULL, "Baseline"),
    *(Claim(6, row, row.baseline, "vbox/MR") for row in TABLES[6].rows if row.baseline),
)
