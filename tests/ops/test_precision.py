import pytest
import torch

from mmdet_darcnn.ops import precision


@pytest.mark.parametrize(
    ("asked", "native", "expected"),
    [("auto", True, True), ("auto", False, False), ("bf16", False, True), ("fp32", True, False)],
)
def test_bf16_is_automatic_only_where_native(monkeypatch, asked, native, expected):
    monkeypatch.setattr(precision, "has_native_bf16", lambda device: native)
    assert precision.uses_bf16(asked, torch.device("cpu")) is expected


def test_the_cpus_own_flag_decides():
    try:
        flags = open("/proc/cpuinfo").read().split()  # noqa: PTH123, SIM115
    except OSError:
        pytest.skip("needs /proc/cpuinfo")
    assert precision.has_native_bf16(torch.device("cpu")) == ("avx512_bf16" in flags)
