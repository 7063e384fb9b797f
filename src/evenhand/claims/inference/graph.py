"""Write an ONNX graph as nested calls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor

Value = str  # the name of a tensor in the graph

_MICROSOFT = {"BiasGelu", "MatMulIntegerToFloat"}  # ONNX Runtime's own operators


class Graph:
    input: Value = "rows"

    def __init__(self, takes_ids: bool) -> None:
        kind = TensorProto.INT64 if takes_ids else TensorProto.FLOAT
        self._input = helper.make_tensor_value_info(self.input, kind, [None] * (3 - takes_ids))
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """An input is a value or a constant: a tensor, an array, a float or a list of integers."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}-{len(self._nodes)}"
        domain = "com.microsoft" if operator in _MICROSOFT else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Any) -> Value:
        if isinstance(value, Tensor):
            value = value.detach().numpy()
        kind = np.float32 if isinstance(value, float) else None
        name = f"constant-{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, kind), name))
        return name

    def serialised(self, outputs: Sequence[Value]) -> bytes:
        results = [helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in outputs]
        graph = helper.make_graph(self._nodes, "stage", [self._input], results, self._constants)
        versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        content: bytes = helper.make_model(
            graph, opset_imports=versions, ir_version=10
        ).SerializeToString()
        return content
