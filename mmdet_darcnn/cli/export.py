"""Write a checkpoint as one ONNX file with Joint NMS, or as slim safetensors."""

import argparse
from pathlib import Path

from mmdet_darcnn.cli.arguments import add_weights_config_argument
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("weights", type=Path, help="a checkpoint or safetensors file of ours, or `starter`")
    parser.add_argument("out", type=Path, help="a name that ends in .onnx or .safetensors")
    add_weights_config_argument(parser)
    parser.add_argument("--int8", action="store_true", help="safetensors: store the large layers in 8 bits")


def run(args: argparse.Namespace) -> None:
    kind = args.out.suffix.lower()
    if kind not in (".onnx", ".safetensors"):
        raise InputError(f"{args.out}: the name must end in .onnx or .safetensors")
    if args.int8 and kind == ".onnx":
        raise InputError("--int8 is for safetensors; an ONNX file is fp32")
    check_outputs([args.weights], [args.out])

    import mmdet_darcnn.register  # noqa: F401
    from mmdet_darcnn.inference.stored_model import load_model
    from mmdet_darcnn.weights.checkpoint import write_safetensors

    stored = load_model(args.weights, args.config)
    if kind == ".safetensors":
        write_safetensors(args.out, stored.checkpoint, int8=args.int8)
    else:
        try:
            from mmdet_darcnn.inference.onnx_export import write_onnx
        except ModuleNotFoundError as error:
            raise InputError(f"ONNX export needs {error.name}; run `pip install onnx onnxscript`") from None
        write_onnx(args.out, stored)
    print(f"wrote {args.out} ({args.out.stat().st_size / 1e6:.1f} MB)")
