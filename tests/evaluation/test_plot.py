import numpy as np
import pytest
from matplotlib.figure import Figure

from mmdet_darcnn.evaluation import Curve, plot_miss_rates


def test_draws_the_miss_rate_that_each_fppi_reads(tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    people = np.full(10, 1)
    curve = Curve(np.array([1, 1, 0, 1, 0, 1], bool), np.arange(6), people)
    empty = Curve(np.zeros(0, bool), np.zeros(0, int), people)
    plot_miss_rates(tmp_path / "plot.png", {"ours": {"vbox": curve, "hbox": curve}, "none": {"vbox": empty}})
    body, head = figures[0].axes
    assert (body.get_xscale(), body.get_yscale(), head.get_title()) == ("log", "log", "Head (hbox)")
    mr = (80**5 * 70 * 60**3) ** (1 / 9)
    assert [text.get_text() for text in body.get_legend().get_texts()] == [
        "100.00%  none",
        f"{mr:.2f}%  ours",
    ]
    assert head.lines[0].get_xydata()[1:] == pytest.approx(np.array([[0.1, 80], [0.2, 70], [10, 60]]))
    assert head.lines[0].get_color() == body.lines[1].get_color() != body.lines[0].get_color()
