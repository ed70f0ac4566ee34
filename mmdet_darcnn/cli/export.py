"""Write a checkpoint as one ONNX file with Joint NMS, or as slim safetensors."""

import argparse
from pathlib import Path

from mmdet_darcnn.cli.arguments import add_weights_config_argument
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("weights", type=Path, help="a checkpoint or safetensors file of ours")
    parser.add_argument("out", type=Path, help="a name that ends in .onnx or .safetensors")
    add_weights_config_argument(parser)
    parser.add_argument("--half", action="store_true", help="safetensors: store the filters and matrices in fp16")


def run(args: argparse.Namespace) -> None:
    kind = args.out.suffix.lower()
    if kind not in (".onnx", ".safetensors"):
        raise InputError(f"{args.out}: the name must end in .onnx or .safetensors")
    if args.half and kind == ".onnx":
        raise InputError("--half is for safetensors; an ONNX file is fp32")
    check_outputs([args.weights], [args.out])

    import mmdet_darcnn.register  # noqa: F401
    from mmdet_darcnn.inference.stored_model import load_model
    from mmdet_darcnn.weights.checkpoint import write_safetensors

    stored = load_model(args.weights, args.config)
    if kind == ".safetensors":
        write_safetensors(args.out, stored.checkpoint, half=args.half)
    else:
        try:
            from mmdet_darcnn.inference.onnx_export import write_onnx
        except ModuleNotFoundError as error:
            raise InputError(f"ONNX export needs {error.name}; run `pip install onnx onnxscript`") from None
        write_onnx(args.out, stored)
    print(f"wrote {args.out} ({args.out.stat().st_size / 1e6:.1f} MB)")
