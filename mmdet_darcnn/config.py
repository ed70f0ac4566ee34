"""Finding a config by path or name, and applying what the command line changes in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmdet_darcnn.compat import config_bases
from mmdet_darcnn.errors import InputError

CONFIG_DIR = Path(__file__).with_name("configs").resolve()  # a link in a checkout, a copy in a wheel

config_bases.install()


def find_config(name: str | Path) -> Path:
    """A file, or the name of one of ours with or without its folder and `.py`."""
    if Path(name).is_file():
        return Path(name)
    ours = {path.stem: path for path in sorted(CONFIG_DIR.glob("[!_]*/*.py"))}
    stem = Path(name).name.removesuffix(".py")
    if stem in ours and ours[stem].as_posix().removesuffix(".py").endswith(str(name).removesuffix(".py")):
        return ours[stem]
    raise InputError(f"{name}: no such config file. These can be given by name: {', '.join(ours)}")


def load_config(name: str | Path, data_root: str | Path | None = None, options: dict[str, Any] | None = None) -> Config:
    """`data_root`, or the option of that name, reaches every data set; `options` are mmdet's `--cfg-options`."""
    path = find_config(name)
    try:
        cfg = Config.fromfile(str(path))
    except SyntaxError as error:
        raise InputError(f"{path}: {error}") from None
    cfg.setdefault("work_dir", str(Path("work_dirs", path.stem)))
    apply_options(cfg, (options or {}) if data_root is None else {**(options or {}), "data_root": str(data_root)})
    return cfg


def apply_options(cfg: Config, options: dict[str, Any]) -> None:
    if "data_root" in options:  # a config's variable has already been copied into its data sets
        for split in ("train", "val", "test"):
            for dataset in _datasets(cfg.get(f"{split}_dataloader")):
                dataset.data_root = str(options["data_root"])
    if "precision" in cfg.get("model", {}).get("backbone", {}):  # a baseline: mmdet's detectors have no such option
        options = {key.replace("model.precision", "model.backbone.precision"): each for key, each in options.items()}
    try:
        cfg.merge_from_dict(options)
    except (KeyError, TypeError) as error:
        raise InputError(f"--cfg-options does not fit {cfg.filename}: {error}") from None


def use_files(cfg: Config, *, images: str | None, train: str | None, val: str | None) -> None:
    """Replace the image folder and the annotation files that are given. Being absolute, they escape `data_root`."""
    for split, annotations in dict(train=train, val=val, test=val).items():
        for dataset in _datasets(cfg.get(f"{split}_dataloader")):
            if annotations is not None:
                dataset.ann_file = str(Path(annotations).absolute())
            if images is not None:
                dataset.data_prefix = dict(img=str(Path(images).absolute()))


def _datasets(node: Any) -> Iterator[Any]:
    """The data sets under a loader, through any wrappers."""
    if node is not None:
        if "ann_file" in node:
            yield node
        for child in [node.get("dataset"), *node.get("datasets", [])]:
            yield from _datasets(child)
