"""AP50 against pycocotools, and the points where COCO's rules and CrowdHuman's part."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmdet_darcnn.evaluation import evaluate
from tests.evaluation.cases import load, one_image, random_case, score, slot
from tests.evaluation.literal_protocol import is_ignored


def pycocotools_ap50(annotations, records, box_type, ids=None):
    box, rank = ("hbox", "head_score") if box_type == "hbox" else ("box", "score")
    ids = ids or range(len(records))
    entries, results = [], []
    for image, annotation, record in zip(ids, annotations, records, strict=True):
        common = {"image_id": image, "category_id": 1}
        for entry in annotation["gtboxes"]:
            if box_type in entry:
                crowd = int(is_ignored(entry, box_type))
                entries.append(common | {"id": len(entries) + 1, "bbox": entry[box_type], "area": 1, "iscrowd": crowd})
        results += [common | {"bbox": one[box], "score": one[rank]} for one in record["dtboxes"] if box in one]
    truth = COCO()
    truth.dataset = {
        "images": [{"id": i} for i in ids],
        "annotations": entries,
        "categories": [{"id": 1}],
        "info": {},
    }
    truth.createIndex()
    scorer = COCOeval(truth, truth.loadRes(results), "bbox")
    scorer.params.iouThrs, scorer.params.maxDets = [0.5], [10**6]
    scorer.params.areaRng = scorer.params.areaRng[:1]
    scorer.evaluate()
    scorer.accumulate()
    return 100 * scorer.eval["precision"].mean()


@given(st.integers(0, 2**32), st.sampled_from([None, 0.1, 1, 4]))
def test_ap50_equals_pycocotools(seed, grid):
    files = random_case(seed, images=10, grid=grid)
    figures = score(*files)
    for box_type in "vbox", "hbox":
        assert figures[f"{box_type}/AP50"] == pytest.approx(pycocotools_ap50(*files, box_type), abs=1e-9)


def test_ap50_rounds_as_pycocotools_at_exactly_one_half():
    for tenths in range(1, 40):
        x, half = round(100 + 0.7 * tenths, 1), tenths / 10
        files = one_image([{"tag": "person", "vbox": [x, 0, 2 * half, 7.3]}], [{"box": [x, 0, half, 7.3]}])
        assert score(*files)["vbox/AP50"] == pytest.approx(pycocotools_ap50(*files, "vbox"))


def test_ap50_has_no_cap_on_detections():
    people = [{"vbox": slot(i)} for i in range(150)]
    assert score(*one_image(people, [{"box": slot(i)} for i in range(150)]))["vbox/AP50"] == 100


def test_ap50_on_a_coco_file_settles_tied_scores_by_image_id():
    files = random_case(3, images=10)
    truth, predictions = load(*files)
    ids = [30, 4, 100, 9, 21, 1, 77, 8, 1000, 12]
    names = list(map(str, ids))
    truth = dataclasses.replace(truth, ids=names, file_names=names)
    expected = pycocotools_ap50(*files, "vbox", ids)
    assert expected != pytest.approx(pycocotools_ap50(*files, "vbox"))
    assert evaluate(truth, dataclasses.replace(predictions, ids=names))["vbox/AP50"] == pytest.approx(expected)


def test_a_tie_goes_to_the_earlier_person_but_for_ap50():
    # The first detection is midway between the two people; the second can match only the later one.
    people = [{"tag": "person", "vbox": [x, 0, 100, 10]} for x in (0, 40)]
    files = one_image(people, [{"box": [x, 0, 100, 10]} for x in (20, 50)])
    figures = score(*files)
    assert figures["vbox/recall"] == 100
    assert figures["vbox/AP50"] == pytest.approx(100 * 51 / 101) == pycocotools_ap50(*files, "vbox")


def test_boxes_beyond_the_edge_are_clipped_to_its_last_pixel_but_for_ap50():
    figures = score(*one_image([{"vbox": [110, 0, 5, 9]}], [{"box": [150, 0, 5, 9]}], width=100, height=100))
    assert (figures["vbox/recall"], figures["vbox/AP50"]) == (100, 0)
