import json

from mmdet_darcnn.cli.main import main


def test_the_ratios_are_stock_over_ours(tmp_path, capsys):
    """Only the arithmetic and the load are checked; times on a shared machine prove nothing."""
    arguments = ["--size", "192", "128", "--repeats", "1", "--batch-size", "1", "--json", str(tmp_path / "b.json")]
    assert main(["benchmark", *arguments]) == 0
    result = json.loads((tmp_path / "b.json").read_text())
    assert set(result["ratios"]) == {"predict", "predict_fp32", "train", "train_dense", "train_dense_memory"}
    runs = result["runs"]["train_dense"]
    assert result["ratios"]["train_dense"] == runs["stock"][0] / runs["ours"][0]
    assert min(each["above_threshold"] for each in result["load"].values()) > 300
    report = capsys.readouterr().out
    assert "CrowdDet" in report
    assert "the plus model" in report
