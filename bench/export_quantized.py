"""Quantises benchmark models with ONNX Runtime's own tools, as its manual advises for x86-64."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

import onnx
from onnx import helper, numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from bench.accuracy import Array
from bench.catalog import INPUT_NAME, MODELS, PUBLISHED, ConvNet
from bench.export import discard_unless_from, ensure_onnx, ensure_reference, making
from bench.networks.seeding import pictures
from bench.quantized import QUANTIZED, Method, Quantized

_CALIBRATION_SEEDS = range(1, 9)  # the picture that is timed has seed 0
_BLOCK = 32


class _Pictures:
    def __init__(self, model: ConvNet) -> None:
        self._pictures = (pictures(model.shape, seed).numpy() for seed in _CALIBRATION_SEEDS)

    def get_next(self) -> dict[str, Array] | None:
        return next(({INPUT_NAME: picture} for picture in self._pictures), None)


def _with_plain_products(model: onnx.ModelProto) -> onnx.ModelProto:
    """The 4-bit quantiser takes only a MatMul by an initialiser: no Gemm, and no tied weights."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type == "Gemm":  # GPT-2's have no transposes or factors
            product = node.output[0] + "_product"
            nodes.append(helper.make_node("MatMul", node.input[:2], [product], node.name))
            nodes.append(helper.make_node("Add", [product, node.input[2]], node.output))
        elif node.op_type == "Transpose" and node.input[0] in weights:
            matrix = numpy_helper.to_array(weights[node.input[0]]).T
            graph.initializer.append(numpy_helper.from_array(matrix, node.output[0]))
        else:
            nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)
    return model


def _quantize(entry: Quantized, source: Path, target: Path) -> None:
    if entry.method is Method.STATIC:
        assert isinstance(entry.model, ConvNet)
        # It runs unsigned activations faster than the signed ones of its default.
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            source, target, _Pictures(entry.model), per_channel=True, activation_type=unsigned
        )
    elif entry.method is Method.DYNAMIC:
        quantization.quantize_dynamic(source, target, per_channel=True)
    else:
        quantizer = MatMulNBitsQuantizer(
            _with_plain_products(onnx.load(source)),
            block_size=_BLOCK,
            accuracy_level=4 if entry.method is Method.BLOCKS_LEVEL_4 else 0,
            op_types_to_quantize=("MatMul", "Gather"),
        )
        quantizer.process()
        onnx.save(quantizer.model.model, target)


def ensure_quantized(entry: Quantized) -> Path:
    model = entry.model
    ensure_reference(model)
    discard_unless_from(Path(__file__).read_text(), entry.path.with_suffix(".stamp"), [entry.path])
    if not entry.path.exists():
        source = ensure_onnx(model, PUBLISHED if model.published_in else "dynamo", model.sizing)
        with making(entry.path) as draft:
            _quantize(entry, source, draft)
    return entry.path


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.export_quantized", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    arguments = parser.parse_args(argv)
    logging.disable(logging.WARNING)
    for entry in QUANTIZED:
        if entry.model.name in arguments.models:
            ensure_quantized(entry)


if __name__ == "__main__":
    main()
