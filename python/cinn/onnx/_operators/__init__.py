"""The table of ONNX's operators. `call.py` says what a converter takes and returns."""

from cinn.onnx._graph import Node
from cinn.onnx._operators import (
    activations,
    control_flow,
    convolution,
    einsum,
    elementwise,
    fourier,
    gather,
    grid_sample,
    normalization,
    pooling,
    products,
    quantization,
    recurrent,
    reductions,
    resize,
    scatter,
    sequences,
    shapes,
)
from cinn.onnx._operators.call import Converter

CONVERTERS: dict[str, Converter] = {
    **activations.CONVERTERS,
    **control_flow.CONVERTERS,
    **convolution.CONVERTERS,
    **einsum.CONVERTERS,
    **elementwise.CONVERTERS,
    **fourier.CONVERTERS,
    **gather.CONVERTERS,
    **grid_sample.CONVERTERS,
    **normalization.CONVERTERS,
    **pooling.CONVERTERS,
    **products.CONVERTERS,
    **quantization.CONVERTERS,
    **recurrent.CONVERTERS,
    **reductions.CONVERTERS,
    **resize.CONVERTERS,
    **scatter.CONVERTERS,
    **sequences.CONVERTERS,
    **shapes.CONVERTERS,
}

# Recorded as the functions by which ONNX defines them, which use only the operators above.
EXPANDED = frozenset(
    {
        "AffineGrid",
        "Attention",
        "BlackmanWindow",
        "CausalConvWithState",
        "CenterCropPad",
        "GeGLU",
        "GroupedMatMul",
        "HammingWindow",
        "HannWindow",
        "LinearAttention",
        "NegativeLogLikelihoodLoss",
        "Pack",
        "RotaryEmbedding",
        "SoftmaxCrossEntropyLoss",
        "SwiGLU",
        "Unpack",
        "ai.onnx.preview.FlexAttention",
    }
)


def unsupported_use(node: Node) -> str | None:
    """What the node asks that its converter does not do."""
    given = node.attributes.get
    match node.op_type:
        case "AveragePool" if given("ceil_mode") and given("count_include_pad"):
            # ONNX's tests and onnxruntime differ on the divisor of a window that hangs over.
            dilations = given("dilations")
            if isinstance(dilations, list) and any(dilation != 1 for dilation in dilations):
                return "with dilations, ceil_mode and count_include_pad together"
        case "BatchNormalization" if node.opset < 14 and any(node.outputs[1:]):
            return "in training, before opset 14"
        case "DFT" if given("inverse") and not given("onesided"):
            # ONNX's tests expect one FFT library's rounding errors in place of zeros.
            return "inverse and not onesided"
    return None
