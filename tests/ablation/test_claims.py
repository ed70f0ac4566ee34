import json

import pytest
from mmengine.config import Config

from mmdet_darcnn.ablation.claims import CLAIMS
from mmdet_darcnn.ablation.plan import Result
from mmdet_darcnn.ablation.report import write_report
from tests.evaluation.cases import write_lines

IMAGES, BODY, ELSEWHERE = 40, [0, 0, 10, 30], [50, 0, 10, 30]


def test_the_papers_own_figures_bear_out_each_claim():
    differences = [claim.paper_difference for claim in CLAIMS if claim.paper_difference is not None]
    assert max(differences) < 0
    assert len(differences) == len(CLAIMS) - 2  # the row that is not in the paper has two


@pytest.mark.parametrize(
    ("found_by_first", "found_by_second", "verdict"),
    [(range(30), range(10), "held"), (range(10), range(30), "reversed"), (range(21), range(20, 40), "undecided")],
)
def test_a_claim_is_judged_by_its_interval(tmp_path, found_by_first, found_by_second, verdict):
    write_lines(tmp_path / "gt.odgt", [dict(ID=str(n), gtboxes=[dict(tag="person", vbox=BODY)]) for n in range(IMAGES)])
    cfg = Config(dict(test_dataloader=dict(dataset=dict(data_root=str(tmp_path), ann_file="gt.odgt"))))

    def result(name, found):
        boxes = [dict(box=BODY, score=0.9) if n in found else dict(box=ELSEWHERE, score=0.1) for n in range(IMAGES)]
        records = [dict(ID=str(n), width=99, height=99, dtboxes=[box]) for n, box in enumerate(boxes)]
        return Result(cfg, write_lines(tmp_path / name, records))

    results = {
        "darcnn_r50_fpn_crowdhuman": result("first", found_by_first),
        "darcnn-lambda05_r50_fpn_crowdhuman": result("second", found_by_second),
    }
    text = write_report(tmp_path, results, "")
    tables = json.loads((tmp_path / "tables.json").read_text())["tables"]
    (claim,) = [claim for table in tables.values() for claim in table["claims"]]
    assert claim["ours"]["value"] == pytest.approx(100 * (len(found_by_second) - len(found_by_first)) / IMAGES)
    assert "| *λ = 0.8* beats *λ = 0.5* | vbox/MR | " in text
    assert f" | -0.37 | {verdict} |" in text
