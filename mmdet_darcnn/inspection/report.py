"""Everything that `darcnn data` finds out about one split."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmdet_darcnn.evaluation.subsets import default_body
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from mmdet_darcnn.formats.images import first_few
from mmdet_darcnn.formats.records import GroundTruth
from mmdet_darcnn.inspection.anchors import AnchorSettings
from mmdet_darcnn.inspection.box_checks import Finding, check_boxes
from mmdet_darcnn.inspection.image_checks import check_images
from mmdet_darcnn.inspection.layouts import Split
from mmdet_darcnn.inspection.statistics import describe, measure

_LISTED = 20


@dataclass(frozen=True)
class Report:
    split: Split
    truth: GroundTruth
    body: str
    paths: list[Path | None]
    figures: dict[str, float]
    findings: list[Finding]

    @property
    def faults(self) -> list[str]:
        return [finding.message for finding in self.findings if finding.is_fault]

    @property
    def warnings(self) -> list[str]:
        return [finding.message for finding in self.findings if not finding.is_fault]

    def as_json(self) -> dict[str, object]:
        return {"body": self.body, **self.figures, "faults": self.faults, "warnings": self.warnings}

    def __str__(self) -> str:
        lines = [f"{self.split.annotations} (images in {self.split.images}, body {self.body})"]
        lines += [f"  {line}" for line in describe(self.figures)]
        for label, messages in (("Warnings", self.warnings), ("Faults", self.faults)):
            lines.append(f"{label}: {len(messages):,}{first_few(messages, _LISTED)}")
        return "\n".join(lines)


def inspect_split(split: Split, *, body: str | None, anchors: AnchorSettings, decode: bool) -> Report:
    truth = read_ground_truth(split.annotations)
    body = body or default_body(truth)
    images = check_images(truth, split.images, body, decode)
    if truth.sizes is None:
        sizes = np.array([image.size or (np.nan, np.nan) for image in images], np.float64)
    else:
        sizes = truth.sizes.astype(np.float64)
    findings = [image.finding for image in images if image.finding] + list(check_boxes(truth, sizes, body))
    return Report(
        split=split,
        truth=truth,
        body=body,
        paths=[image.path for image in images],
        figures=measure(truth, sizes, body, anchors),
        findings=sorted(findings, key=lambda finding: finding.image),
    )
