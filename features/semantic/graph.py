"""An ONNX graph written as ordinary function calls, with 8-bit matrix products."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from features.descriptor import Floats

Tensor = str
"""The name of a value in the graph."""

RUNTIME_DOMAIN = "com.microsoft"
RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "MultiHeadAttention"}
WEIGHT_LIMIT = 63
"""Without VNNI, x86 adds pairs of byte products in 16 bits, and larger weights would saturate."""


@dataclass(frozen=True)
class Affine:
    """x @ matrix + bias."""

    matrix: Floats
    bias: Floats

    def after_scaling(self, gain: Floats, shift: Floats) -> "Affine":
        """This map applied to gain·x + shift."""
        return Affine(gain[:, None] * self.matrix, shift @ self.matrix + self.bias)

    def scaled(self, gain: Floats) -> "Affine":
        return Affine(self.matrix * gain, self.bias * gain)

    def reading(self, basis: Floats) -> "Affine":
        """The same map, for inputs that were multiplied by the orthogonal `basis`."""
        return Affine(basis.T @ self.matrix, self.bias)

    def writing(self, basis: Floats) -> "Affine":
        return Affine(self.matrix @ basis, self.bias @ basis)


class Graph:
    def __init__(self, dtype: type, shape: tuple[int, ...]) -> None:
        self.input: Tensor = "input"
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph = helper.make_graph(
            [], "tower", [helper.make_tensor_value_info("input", element, shape)], []
        )

    def __call__(
        self, operator: str, *inputs: Tensor | NDArray[Any] | list[int], **attributes: Any
    ) -> Tensor:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(
        self, count: int, operator: str, *inputs: Tensor | NDArray[Any] | list[int], **attributes: Any
    ) -> list[Tensor]:
        """Add a node with `count` outputs. Arrays and lists among its inputs become constants."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        outputs = [f"{operator}{len(self._graph.node)}.{n}" for n in range(count)]
        domain = RUNTIME_DOMAIN if operator in RUNTIME_OPERATORS else ""
        self._graph.node.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def constant(self, value: NDArray[Any] | list[int]) -> Tensor:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def floats(self, x: Tensor) -> Tensor:
        return self("Cast", x, to=onnx.TensorProto.FLOAT)

    def exact(self, x: Tensor, affine: Affine) -> Tensor:
        return self("Add", self("MatMul", x, affine.matrix), affine.bias)

    def product(self, x: Tensor, matrix: Floats, *bias: Floats) -> Tensor:
        """x @ matrix + bias in bytes, with one scale per column of the matrix and one for all of x."""
        steps = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / WEIGHT_LIMIT
        return self("DynamicQuantizeMatMul", x, np.rint(matrix / steps).astype(np.int8), steps, "", *bias)

    def linear(self, x: Tensor, affine: Affine) -> Tensor:
        return self.product(x, affine.matrix, affine.bias)

    def look_up(self, blocks: Iterable[Floats], ids: Tensor) -> Tensor:
        """Those rows of a table that is given in blocks. It is kept in bytes, with one scale per row."""
        codes, steps = [], []
        for block in blocks:
            steps.append(np.maximum(np.abs(block).max(axis=1, keepdims=True), 1e-12) / 127)
            codes.append(np.rint(block / steps[-1]).astype(np.int8))
        rows = self.floats(self("Gather", np.vstack(codes), ids))
        return self("Mul", rows, self("Gather", np.vstack(steps), ids))

    def serialized(self, output: Tensor, metadata: dict[str, str] | None = None) -> bytes:
        self._graph.output.append(helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None))
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        model = helper.make_model(self._graph, opset_imports=versions, ir_version=10)
        helper.set_model_props(model, metadata or {})
        return bytes(model.SerializeToString())
