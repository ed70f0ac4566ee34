"""A stand-in for `mmcv._ext`.

mmcv-lite lacks that compiled module, and full mmcv no longer builds against current torch. `mmdet.models`
imports it all the same and checks that each op exists, though a given model calls only a few.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import ModuleType

NAME = "mmcv._ext"


class StandIn(ModuleType):
    """Has every op. Calling one runs its twin in `mmcv_ops`, or raises an error that names it."""

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.startswith("__"):
            raise AttributeError(name)

        def op(*args: object, **kwargs: object) -> object:
            served = import_module("mmdet_darcnn.compat.mmcv_ops").SERVED
            if name not in served:
                raise NotImplementedError(f"the op {name!r} needs compiled mmcv, and mmcv-lite is installed")
            return served[name](*args, **kwargs)

        return op


def install() -> None:
    """Put the stand-in in place, unless mmcv has its own extension. Imports neither mmcv nor torch."""
    mmcv = find_spec("mmcv")
    if mmcv is None or NAME in sys.modules or PathFinder.find_spec(NAME, mmcv.submodule_search_locations):
        return
    module = StandIn(NAME)
    module.__spec__ = ModuleSpec(NAME, loader=None)  # with no loader, mmengine still reports mmcv as lite
    sys.modules[NAME] = module
