"""mmengine finds a base such as `mmdet::faster_rcnn/...` with `pkg_resources`, which setuptools no longer has."""

from importlib.resources import files
from importlib.util import find_spec

from mmengine.config import config


def install() -> None:
    config.is_installed = lambda package: find_spec(package) is not None
    config.get_installed_path = lambda package: str(files(package))
