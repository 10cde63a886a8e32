"""The table of ONNX's operators. `call.py` says what a converter takes and returns."""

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
