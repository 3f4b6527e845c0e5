"""The one seam to the inference runtimes: OpenVINO on the CPU, ONNX Runtime on an NVIDIA GPU.

Both report usage to their makers unless stopped before they are imported, so nothing else imports them.
"""

import hashlib
import os
import platform
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from recognizer.core import graphs
from recognizer.errors import InputError
from recognizer.faces import Array, Image

Network = Callable[[Image], Sequence[Array]]
"""Maps an 8-bit image (height, width, 3) to the model's outputs, which the next call may overwrite."""
Size = tuple[int, int]  # px high and wide

ANY_SIZE = (-1, -1)
SHAPE_CACHE = 3000  # compiled layers kept for reuse; each input size of YuNet needs about 50
WARM_UP_SIZE = (192, 192)
MOST_SAVED = 24  # compiled networks on disk: a run needs about seven, and each upgrade makes new ones

_loading = threading.Lock()  # OpenVINO deadlocks if two threads make a process's first inference at once


def load_network(
    path: Path, size: Size, device: str = "cpu", reach: graphs.Reach | None = None, mean: float = 0, scale: float = 1
) -> Network:
    """Load an ONNX model to run on one thread, for images of one size or of ANY_SIZE, given as (pixel - mean) / scale.

    Given the `reach` of its activations, an x86 processor does most of the work in 8 bits.
    """
    with _loading:
        if device == "cpu":
            return _openvino(path, size, reach, mean, scale)
        return _onnxruntime(path, size, "CUDAExecutionProvider", mean, scale)


def import_openvino() -> Any:
    # None in sys.modules makes an import fail. The converter, which we never use, is what loads the telemetry.
    blocked = [name for name in ("openvino_telemetry", "openvino.tools.ovc") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(blocked))  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        for name in blocked:
            del sys.modules[name]
    return openvino


@cache
def _openvino_core() -> tuple[Any, Any]:
    openvino = import_openvino()
    return openvino, openvino.Core()


def _openvino(path: Path, size: Size, reach: graphs.Reach | None, mean: float, scale: float) -> Network:
    openvino, core = _openvino_core()
    x86, cap = platform.machine() == "x86_64", os.environ.get("ONEDNN_MAX_CPU_ISA")
    abilities = core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")  # with what a cap forbids, which then fails
    options = {
        "INFERENCE_PRECISION_HINT": "bf16" if x86 and not cap and "BF16" in abilities else "f32",
        "INFERENCE_NUM_THREADS": 1,
        "ENABLE_CPU_PINNING": False,
        "CPU_RUNTIME_CACHE_CAPACITY": SHAPE_CACHE,
    }
    recipe = size, reach if x86 else None, mean, scale
    key = hashlib.sha256(Path(graphs.__file__).read_bytes() + path.read_bytes())
    key.update(
        repr((recipe, options, cap, openvino.__version__, core.get_property("CPU", "FULL_DEVICE_NAME"))).encode()
    )
    saved = platformdirs.user_cache_path("farface") / "networks" / key.hexdigest()
    if blob := _read_whole(saved):
        compiled = core.import_model(blob, "CPU", options)
    else:
        compiled = core.compile_model(graphs.prepared(core.read_model(path), *recipe), "CPU", options)
        _save(saved, compiled.export_model().getvalue())
    request = compiled.create_infer_request()

    def network(image: Image) -> Sequence[Array]:
        pixels = openvino.Tensor(np.ascontiguousarray(image)[None], shared_memory=True)
        return list(request.infer(pixels, share_outputs=True).values())

    network(np.zeros((*(WARM_UP_SIZE if size == ANY_SIZE else size), 3), np.uint8))
    return network


def _read_whole(path: Path) -> bytes | None:
    """The runtime would take a damaged network, and give wrong answers."""
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    return None


def _save(path: Path, blob: bytes) -> None:
    with suppress(OSError):  # where nothing can be written, each start compiles
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(blob).digest() + blob)
        for old in sorted(path.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-MOST_SAVED]:
            old.unlink()


def _onnxruntime(path: Path, size: Size, provider: str, mean: float = 0, scale: float = 1) -> Network:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnx
        import onnxruntime
    except ImportError as error:
        raise InputError('device = "cuda" needs the gpu extra: pip install ".[gpu]"') from error
    if provider not in onnxruntime.get_available_providers():
        raise InputError(f"this ONNX Runtime has no {provider}: install the gpu extra on a machine with CUDA")
    onnxruntime.set_default_logger_severity(3)  # or it lists every unused weight
    model = onnx.load(path)
    del model.graph.input[1:]
    del model.graph.value_info[:]
    single = {tensor.name for tensor in model.graph.initializer if list(tensor.dims) == [1]}
    for node in model.graph.node:  # ONNX Runtime refuses a block size where one scale serves the whole tensor
        if node.op_type == "DequantizeLinear" and node.input[1] in single:
            del node.attribute[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    if size == ANY_SIZE:
        height, width = model.graph.input[0].type.tensor_type.shape.dim[2:]
        height.dim_param, width.dim_param = "height", "width"
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=[provider])
    if provider not in session.get_providers():
        raise InputError(f"{provider} did not start: check the NVIDIA driver, CUDA and cuDNN")
    name = model.graph.input[0].name
    order = (0, 1, 2) if model.graph.input[0].type.tensor_type.shape.dim[-1].dim_value == 3 else (2, 0, 1)
    return lambda image: list(
        session.run(None, {name: (image.transpose(order)[None].astype("f4", "C") - mean) / scale})
    )
