"""The paper's tables: each row's configs, and the figures that the paper reports for it."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Row:
    label: str
    config: str
    paper: tuple[float | None, ...] = ()  # in the order of the table's columns
    head_config: str | None = None  # the baselines find heads with a second model
    subset: str = ""  # a prefix of the figures' keys
    baseline: Row | None = field(default=None, repr=False)  # what the intervals compare it with

    def config_for(self, key: str) -> str:
        return self.head_config if self.head_config and key.startswith("hbox/") else self.config


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]  # keys of `darcnn evaluate`
    rows: tuple[Row, ...]

    def paper_figure(self, row: Row, key: str) -> float | None:
        return dict(zip(self.columns, row.paper, strict=False)).get(key)


def _crowdhuman(model: str) -> str:
    return f"{model}_r50_fpn_crowdhuman"


_BODY, _HEAD = _crowdhuman("faster-rcnn-body"), _crowdhuman("faster-rcnn-head")
_BASELINE = Row("Baseline (RoIAlign)", _BODY, (55.36, 50.34), _HEAD)
_BOTH = ("vbox/MR", "hbox/MR")


def _row(label: str, model: str, *paper: float | None, head: str | None = None) -> Row:
    return Row(label, _crowdhuman(model), paper, head and _crowdhuman(head), baseline=_BASELINE)


def _dataset_rows(title: str, dataset: str, subset: str, *paper: tuple[float, float]) -> tuple[Row, Row]:
    baseline = Row(f"{title}, baseline", f"faster-rcnn-body_r50_fpn_{dataset}", paper[0], subset=subset)
    return baseline, Row(f"{title}, DA-RCNN", f"darcnn_r50_fpn_{dataset}", paper[1], subset=subset, baseline=baseline)


TABLES = {
    1: Table(
        "Overall results",
        _BOTH,
        (
            _row(
                "Baseline (RoIPool)",
                "faster-rcnn-body-roipool",
                55.94,
                52.06,
                head="faster-rcnn-head-roipool",
            ),
            _BASELINE,
            _row("Baseline + multi-task", "faster-rcnn-multitask", 54.72),
            _row("Repulsion loss", "faster-rcnn-body-repulsion", 54.64),
            _row("Soft-NMS", "faster-rcnn-body-softnms", 60.05),
            _row("DA-RCNN", "darcnn-nms", 52.30, 49.98),
            _row("DA-RCNN + Joint NMS", "darcnn", 51.79, 49.68),
        ),
    ),
    2: Table(
        "Proposal crossover",
        _BOTH,
        (
            _BASELINE,
            _row("Sample by head", "darcnn-by-head", 79.52, 48.35),
            _row("Sample by both, 0.4", "darcnn-by-both04", 73.37, 51.05),
            _row("Sample by both, 0.5", "darcnn-by-both05", 72.09, 53.33),
            _row("Crossover, one label a pair", "darcnn-pair-label"),
            _row("Crossover", "darcnn-no-agg", 52.75, 50.12),
        ),
    ),
    3: Table(
        "Feature aggregation",
        _BOTH,
        (
            _row("None", "darcnn-no-agg", 52.75, 50.12),
            _row("Spatial", "darcnn-spatial-agg", 52.90, 52.70),
            _row("FC", "darcnn-nms", 52.30, 49.98),
        ),
    ),
    4: Table(
        "Joint NMS",
        ("vbox/MR",),
        (
            _row("Plain NMS", "darcnn-nms", 52.30),
            _row("λ = 0.9", "darcnn-lambda09", 51.83),
            _row("λ = 0.8", "darcnn", 51.79),
            _row("λ = 0.7", "darcnn-lambda07", 51.95),
            _row("λ = 0.6", "darcnn-lambda06", 52.06),
            _row("λ = 0.5", "darcnn-lambda05", 52.16),
        ),
    ),
    5: Table(
        "False positives an image, by recall",
        tuple(f"vbox/FPPI@{recall}" for recall in (0.2, 0.4, 0.6, 0.8)),
        (
            Row("Baseline", _BODY, (0.0120, 0.0933, 0.5260, 3.2976)),
            _row("DA-RCNN + Joint NMS", "darcnn", 0.0098, 0.0664, 0.3654, 2.1121),
        ),
    ),
    6: Table(
        "COCOPersons and CrowdPose",
        ("vbox/MR", "vbox/AP50"),
        (
            *_dataset_rows("COCOPersons, all", "cocopersons", "", (39.36, 84.23), (37.97, 84.54)),
            *_dataset_rows("COCOPersons, crowd", "cocopersons", "crowd/", (58.83, 79.25), (55.01, 80.53)),
            *_dataset_rows("CrowdPose, all", "crowdpose", "", (40.71, 84.03), (39.12, 84.45)),
            *_dataset_rows("CrowdPose, crowd", "crowdpose", "crowd/", (44.26, 80.78), (40.02, 84.56)),
        ),
    ),
}


def configs_of(tables: Iterable[Table]) -> list[str]:
    """Every config that the tables need, their baselines included."""
    cells = [(row, key) for table in tables for row in table.rows for key in table.columns]
    return list(dict.fromkeys(each.config_for(key) for row, key in cells for each in (row.baseline, row) if each))
