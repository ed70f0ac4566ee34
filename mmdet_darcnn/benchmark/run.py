"""Timing the contenders by turns, each in a process of its own.

Separate processes keep our allocator setting from stock, and each one's memory its own. This one never
imports torch, since a child's peak memory starts from its parent's.
"""

import multiprocessing
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from mmdet_darcnn.benchmark.settings import PEOPLE, Settings

_contender: Any = None  # in a child, the detector that it runs


def _start(name: str, settings: Settings) -> None:
    from mmdet_darcnn.benchmark.contender import Contender

    global _contender
    _contender = Contender(name, settings)


def _call(method: str, *args: str) -> Any:
    return getattr(_contender, method)(*args)


class _Process(ProcessPoolExecutor):
    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(1, multiprocessing.get_context("spawn"))
        self.submit(_start, name, settings).result()

    def __call__(self, method: str, *args: str) -> Any:
        return self.submit(_call, method, *args).result()


def run_benchmark(settings: Settings) -> dict[str, Any]:
    with ExitStack() as stack:
        processes = {name: stack.enter_context(_Process(name, settings)) for name in ("ours", "stock")}
        about = processes["ours"]("about")
        # Without native bf16, "ours" is already fp32, and stock under autocast is only an emulation.
        more = ["ours_fp32"] if about["native_bf16"] else []
        if settings.extra_rows:
            more += ["plus", "crowddet", *(["stock_autocast"] if about["native_bf16"] else [])]
        processes |= {name: stack.enter_context(_Process(name, settings)) for name in more}
        load = {name: processes[name]("load") for name in ("ours", "stock")}
        # The two training loads take turns with each other too, since they are compared.
        runs = _time_by_turns(processes, ["predict"], 2 * settings.repeats)
        stages = {"predict": {name: processes[name]("stages", "predict") for name in ("ours", "stock")}}
        runs |= _time_by_turns(processes, ["train", "train_dense"], settings.repeats)
        stages["train"] = {name: processes[name]("stages", "train") for name in ("ours", "stock")}
    memory = {name: _peak_bytes(name, settings) for name in ("ours", "stock")}

    seconds = {work: {name: statistics.median(each) for name, each in runs[work].items()} for work in PEOPLE}
    ratios = {work: seconds[work]["stock"] / seconds[work]["ours"] for work in PEOPLE}
    predict = seconds["predict"]
    ratios["predict_fp32"] = predict["stock"] / predict.get("ours_fp32", predict["ours"])
    ratios["train_dense_memory"] = memory["stock"] / memory["ours"]
    return dict(
        ratios=ratios,
        hardware=about,
        precision="bf16" if about["native_bf16"] else "fp32",
        settings=asdict(settings),
        seconds=seconds,
        runs=runs,
        train_dense_peak_bytes=memory,
        stages=stages,
        load=load,
    )


def _time_by_turns(processes: dict[str, _Process], works: list[str], repeats: int) -> dict[str, dict[str, list]]:
    runs: dict[str, dict[str, list]] = {work: {name: [] for name in processes} for work in works}
    for process in processes.values():
        process("seconds", works[0])  # a warm-up
    for repeat in range(repeats):
        print(f"timing {' and '.join(works)}, turn {repeat + 1} of {repeats}", file=sys.stderr)
        for work in works:
            for name, process in processes.items():
                runs[work][name].append(process("seconds", work))
    return runs


def _peak_bytes(name: str, settings: Settings) -> int:
    with _Process(name, settings) as process:
        for _ in range(2):  # the optimizer's state exists only from the second step
            process("seconds", "train_dense")
        return process("peak_bytes")
