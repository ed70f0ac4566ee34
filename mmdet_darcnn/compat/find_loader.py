"""mmengine calls `pkgutil.find_loader` whenever it builds a runner, and Python 3.14 removed that function."""

import pkgutil
from importlib.abc import Loader
from importlib.util import find_spec


def find_loader(name: str) -> Loader | None:
    spec = find_spec(name)
    return spec.loader if spec else None


def install() -> None:
    vars(pkgutil).setdefault("find_loader", find_loader)
