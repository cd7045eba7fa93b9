"""Builds an ONNX model one operator at a time."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import neatgym
from neatgym.errors import import_extra

if TYPE_CHECKING:
    from onnx import NodeProto, TensorProto, ValueInfoProto

# Those of ONNX 1.12, so that older runtimes load the model too.
_OPSET = 17
_IR_VERSION = 8


class Graph:
    """A graph under construction. Its values are referred to by name."""

    def __init__(self) -> None:
        self._onnx = import_extra("onnx", "onnx", "An ONNX export")
        self._nodes: list[NodeProto] = []
        self._constants: dict[tuple, TensorProto] = {}  # equal ones are stored once
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def add(self, operator: str, *arguments: str | ArrayLike, **attributes: float) -> str:
        """Add an operator, and return the name of its result.

        An argument that is not a name becomes a float32 or an int64 constant.
        """
        inputs = [self._name_of(argument) for argument in arguments]
        name = f"v{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: ArrayLike, dtype: DTypeLike) -> str:
        array = np.asarray(value, dtype)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._constants:
            name = f"c{len(self._constants)}"
            self._constants[key] = self._onnx.numpy_helper.from_array(array, name)
        return self._constants[key].name

    def cast(self, value: str, dtype: DTypeLike) -> str:
        return self.add("Cast", value, to=self._element_type(dtype))

    def add_input(self, name: str, dtype: DTypeLike, shape: Sequence[int]) -> None:
        """Declare an input of shape (batch, *shape)."""
        self._inputs.append(self._port(name, dtype, shape))

    def add_output(self, name: str, value: str, dtype: DTypeLike, shape: Sequence[int]) -> None:
        """Declare that `value`, cast to `dtype`, is an output of shape (batch, *shape)."""
        cast = self._onnx.helper.make_node("Cast", [value], [name], to=self._element_type(dtype))
        self._nodes.append(cast)
        self._outputs.append(self._port(name, dtype, shape))

    def serialize(self, metadata: Mapping[str, str]) -> bytes:
        helper = self._onnx.helper
        graph = helper.make_graph(
            self._nodes, "champion", self._inputs, self._outputs, list(self._constants.values())
        )
        model = helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="neatgym",
            producer_version=neatgym.__version__,
        )
        helper.set_model_props(model, dict(metadata))
        return model.SerializeToString()

    def _name_of(self, argument: str | ArrayLike) -> str:
        if isinstance(argument, str):
            return argument
        array = np.asarray(argument)
        return self.constant(array, np.float32 if array.dtype.kind == "f" else np.int64)

    def _element_type(self, dtype: DTypeLike) -> int:
        return self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))

    def _port(self, name: str, dtype: DTypeLike, shape: Sequence[int]) -> "ValueInfoProto":
        element_type = self._element_type(dtype)
        return self._onnx.helper.make_tensor_value_info(name, element_type, ["batch", *shape])
