import random
import shutil
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
import safetensors.torch
import torch
import torchvision
from mmengine.logging import HistoryBuffer

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.weights.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from mmdet_darcnn.weights.loading import load_state
from tests.tiny import build

STATE = {"weight": torch.ones(2, 3), "bias": torch.zeros(2)}


class Touches:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return shutil.copy, (__file__, str(self.path))


def test_our_checkpoints_load_with_weights_only(trained):
    content = torch.load(trained / "epoch_2.pth", weights_only=True)
    assert content["darcnn_format"] == 1
    assert content["meta"]["progress"] == dict(epoch=2, step=0, steps_per_epoch=4)
    assert "rpn_head.conv.weight" in content["optimizer"]


def test_an_ordinary_mmdet_checkpoint_gives_its_weights(tmp_path):
    log = dict(log_scalars={"loss": HistoryBuffer([1.0], [1])}, runtime_info=dict(best=np.float64(0.3)))
    state = {f"module.{name}": value for name, value in STATE.items()}
    torch.save(dict(meta=dict(cfg="model = 1"), state_dict=state, message_hub=log), tmp_path / "a.pth")
    checkpoint = read_checkpoint(tmp_path / "a.pth")
    torch.testing.assert_close(checkpoint.state_dict, STATE)
    assert checkpoint.meta == {}


def test_code_in_a_pickle_is_not_run(tmp_path):
    content = dict(state_dict=STATE, meta=Touches(tmp_path / "ran"))
    torch.save(content, tmp_path / "zip.pth")
    torch.save(content, tmp_path / "legacy.pth", _use_new_zipfile_serialization=False)
    torch.testing.assert_close(read_checkpoint(tmp_path / "zip.pth").state_dict, STATE)
    with pytest.raises(InputError, match="not a file of plain weights"):
        read_checkpoint(tmp_path / "legacy.pth")
    assert not (tmp_path / "ran").exists()
    torch.load(tmp_path / "zip.pth", weights_only=False)
    assert (tmp_path / "ran").exists()


def test_damaged_bytes_give_a_checkpoint_or_our_error(tmp_path):
    path, rng, refused = tmp_path / "a.pth", random.Random(0), 0
    write_checkpoint(path, Checkpoint(STATE, dict(seed=1)))
    whole = path.read_bytes()
    for _ in range(150):
        at = rng.randrange(len(whole))
        path.write_bytes(whole[:at] + rng.choice([b"", rng.randbytes(1) + whole[at + 1 :]]))
        try:
            read_checkpoint(path)
        except InputError:
            refused += 1
    assert refused > 50


def test_a_small_file_cannot_ask_for_much_memory(tmp_path):
    torch.save(dict(weight=torch.zeros(1).expand(10**6, 10**6)), tmp_path / "view.pth")
    with pytest.raises(InputError, match="far larger than the file"):
        read_checkpoint(tmp_path / "view.pth")
    torch.save(dict(weight=torch.zeros(10**6)), tmp_path / "plain.pth")
    with ZipFile(tmp_path / "plain.pth") as plain, ZipFile(tmp_path / "packed.pth", "w", ZIP_DEFLATED) as packed:
        for name in plain.namelist():
            packed.writestr(name, plain.read(name))
    with pytest.raises(InputError, match="not a file of plain weights"):
        read_checkpoint(tmp_path / "packed.pth")


@pytest.mark.parametrize("zipped", [True, False])
def test_nor_can_a_bytearray(tmp_path, zipped):
    torch.save(dict(state_dict=STATE, filler=bytearray(9)), tmp_path / "a.pth", _use_new_zipfile_serialization=zipped)
    with pytest.raises(InputError, match="not a file of plain weights"):
        read_checkpoint(tmp_path / "a.pth")


def test_a_later_format_is_refused(tmp_path):
    torch.save(dict(darcnn_format=2, meta={}, state_dict=STATE), tmp_path / "a.pth")
    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        read_checkpoint(tmp_path / "a.pth")


def test_weights_that_are_not_finite_are_never_written(tmp_path):
    with pytest.raises(InputError, match="bias is not finite"):
        write_checkpoint(tmp_path / "a.pth", Checkpoint(STATE | dict(bias=torch.tensor([torch.nan]))))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (dict(weight=STATE["weight"]), "bias is missing"),
        (STATE | dict(other=torch.ones(1)), "other is not in the model"),
        (STATE | dict(bias=torch.ones(5)), r"bias is \(5,\), not \(2,\)"),
        (STATE | dict(bias=torch.full((2,), torch.inf)), "bias is not finite"),
    ],
)
def test_weights_that_do_not_fit_are_an_error(state, message):
    with pytest.raises(InputError, match=message):
        load_state(torch.nn.Linear(3, 2), state, "a.pth")


@pytest.mark.parametrize("source", ["file", "hub"])
def test_torchvisions_weights_give_torchvisions_features(tmp_path, monkeypatch, source):
    theirs, path = torchvision.models.resnet18().eval(), str(tmp_path / "model.safetensors")
    safetensors.torch.save_file(theirs.state_dict(), path)
    files = {("owner/name", "model.safetensors"): path}
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *name: files[name])
    start = dict(type="Pretrained", checkpoint=path if source == "file" else "hf://owner/name")
    ours = build(dict(type="FoldedResNet", depth=18, init_cfg=start))
    ours.eval()
    x = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(ours(x)[-1], torch.nn.Sequential(*list(theirs.children())[:-2])(x), atol=1e-3, rtol=1e-3)
