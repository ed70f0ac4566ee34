"""Whatever a file holds, reading and scoring it gives finite figures or an InputError."""

import contextlib
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.evaluation import evaluate
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from mmdet_darcnn.formats.predictions import read_predictions
from tests.evaluation.cases import random_case, write_lines

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ANNOTATIONS, RECORDS = random_case(4, images=2, grid=1)
RESULTS = [
    {"image_id": record["ID"], "category_id": 1, "bbox": one["box"], "score": one["score"]}
    for record in RECORDS
    for one in record["dtboxes"]
]
FILES = {"annotations": ANNOTATIONS, "predictions": RECORDS, "results": RESULTS}
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1e7,
    -1e7,
    1e308,
    10**30,
    1e-320,
    math.nan,
    "",
    "\ud800",
    [],
    {},
    [0] * 4,
    [[]],
]


def slots(value):
    """Every (container, key) in a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@st.composite
def damaged(draw, records):
    records = json.loads(json.dumps(records))
    for _ in range(draw(st.integers(0, 2))):
        if places := list(slots(records)):
            container, key = places[draw(st.integers(0, len(places) - 1))]
            if draw(st.booleans()):
                container[key] = json.loads(json.dumps(draw(st.sampled_from(ODD_VALUES))))
            else:
                del container[key]
    content = (json.dumps(records) if draw(st.booleans()) else "\n".join(map(json.dumps, records))).encode()
    if draw(st.booleans()):
        start = draw(st.integers(0, len(content)))
        content = content[:start] + draw(st.binary(max_size=4)) + content[start + draw(st.sampled_from([0, 1, 9999])) :]
    return content


@pytest.mark.parametrize("kind", FILES)
@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_file_gives_figures_or_our_error(tmp_path_factory, kind, data):
    folder = tmp_path_factory.getbasetemp()
    truth_path, path = write_lines(folder / "gt", ANNOTATIONS), write_lines(folder / "pred", RECORDS)
    (truth_path if kind == "annotations" else path).write_bytes(data.draw(damaged(FILES[kind])))
    with contextlib.suppress(InputError):
        truth = read_ground_truth(truth_path)
        assert all(map(math.isfinite, evaluate(truth, read_predictions(path, truth)).values()))
