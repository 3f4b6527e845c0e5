"""Rewriting a published network into a form that OpenVINO runs faster. `inference` has imported it by then."""

from typing import Any, NamedTuple

import numpy as np

LANES = 8  # floats in an AVX2 register


class Reach(NamedTuple):
    """The ranges that all but a few of a network's activations stay within, so that 8 bits can hold them."""

    pointwise: tuple[float, float]  # at the inputs of its 1 x 1 convolutions
    dense: tuple[float, float]  # and of its matrix products


def prepared(published: Any, size: tuple[int, int], reach: Reach | None, mean: float, scale: float) -> Any:
    """The model for one 8-bit image of this size, with its channels last."""
    import openvino
    from openvino import passes

    model = openvino.Model(published.get_results(), published.get_parameters()[:1])  # SFace declares unused inputs
    channels_last = model.input().partial_shape[-1] == 3  # as models from TensorFlow have them
    model.reshape([1, *size, 3] if channels_last else [1, 3, *size])
    folding = passes.Manager()
    folding.register_pass(passes.ConstantFolding())  # or the runtime trips over the published block-wise weights
    folding.run_passes(model)
    _widen_single_channels(model)
    if reach:
        for node in _nodes(model, "Convolution"):
            if list(node.get_input_shape(1))[2:] == [1, 1]:  # most of a MobileNet's work
                _quantise(node, reach.pointwise)
        for node in _nodes(model, "MatMul"):
            _quantise(_as_pointwise(node), reach.dense)
    steps = openvino.preprocess.PrePostProcessor(model)  # the runtime converts pixels faster than NumPy does
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NHWC" if channels_last else "NCHW"))
    if (mean, scale) != (0, 1):
        steps.input().preprocess().convert_element_type(openvino.Type.f32).mean(float(mean)).scale(float(scale))
    return steps.build()


def _nodes(model: Any, kind: str) -> list[Any]:
    return [node for node in model.get_ordered_ops() if node.get_type_name() == kind]


def _widen_single_channels(model: Any) -> None:
    """A convolution of one channel into one takes a slow path, which was a third of YuNet's time."""
    from openvino import opset13 as ops

    for node in _nodes(model, "Convolution"):
        if list(node.get_input_shape(1))[:2] == [1, 1]:
            (values, weights), attributes = node.input_values(), node.get_attributes()
            wide = ops.convolution(values, ops.tile(weights, [LANES, 1, 1, 1]), **attributes)
            node.output(0).replace(ops.slice(wide, [0], [1], [1], [1]).output(0))


def _as_pointwise(product: Any) -> Any:
    """In 8 bits, a 1 x 1 convolution reads its weights five times as fast as a product with transposed ones does."""
    from openvino import opset13 as ops

    values, weights = (ops.unsqueeze(each, [2, 3]) for each in product.input_values())
    pointwise = ops.convolution(values, weights, [1, 1], [0, 0], [0, 0], [1, 1])
    product.output(0).replace(ops.squeeze(pointwise, [2, 3]).output(0))
    return pointwise


def _quantise(convolution: Any, reach: tuple[float, float]) -> None:
    """Mark its inputs and weights as 8-bit."""
    from openvino import opset13 as ops

    (values, weights), limits = convolution.input_values(), np.array(reach, np.float32)
    most = ops.reduce_max(ops.abs(weights), [1, 2, 3], keep_dims=True)
    by_filter = ops.negative(most), most
    convolution.set_argument(0, ops.fake_quantize(values, *limits, *limits, 256).output(0))
    convolution.set_argument(1, ops.fake_quantize(weights, *by_filter, *by_filter, 255).output(0))
