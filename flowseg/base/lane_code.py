"""What lanes.py declares, as Numba's types and LLVM's vector instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from flowseg.base.jit import WIDTH

intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

_INT = ir.IntType(32)
_FLOATS, _FLAGS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(1), WIDTH)


class _Vector(types.Type):  # type: ignore[misc]
    pass


_lanes, _flags = _Vector("lanes"), _Vector("flags")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _lanes else _FLAGS)


def type_of(name: str) -> Any:
    cpu_target.typing_context.refresh()
    cpu_target.target_context.refresh()
    return cpu_target.typing_context.resolve_value_type(globals()[name])


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, WIDTH), order))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, _Vector):
        return value
    number = context.cast(builder, value, kind, types.float32)
    return _shuffled(builder, builder.insert_element(_FLOATS(None), number, _INT(0)), [0] * WIDTH)


def _on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return generate


def _define(operations: list[Any], given: _Vector, gives: _Vector, emit: Any) -> None:
    def typer(one: Any, other: Any) -> Any:
        return gives if given in (one, other) else None

    for operation in operations:
        type_callable(operation)(lambda _: typer)
        for kinds in [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)]:
            lower_builtin(operation, *kinds)(_on_vectors(emit))


def _arithmetic(name: str) -> Any:
    return lambda builder, one, other: getattr(builder, name)(one, other)


def _comparison(sign: str) -> Any:
    return lambda builder, one, other: builder.fcmp_ordered(sign, one, other)


def _choice(sign: str) -> Any:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


_define([operator.add, operator.iadd], _lanes, _lanes, _arithmetic("fadd"))
_define([operator.sub, operator.isub], _lanes, _lanes, _arithmetic("fsub"))
_define([operator.mul], _lanes, _lanes, _arithmetic("fmul"))
_define([operator.truediv], _lanes, _lanes, _arithmetic("fdiv"))
_define([operator.lt], _lanes, _flags, _comparison("<"))
_define([operator.le], _lanes, _flags, _comparison("<="))
_define([operator.gt], _lanes, _flags, _comparison(">"))
_define([operator.and_], _flags, _flags, _arithmetic("and_"))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), WIDTH)
    return builder.bitcast(builder.gep(data, [values[1]]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    if array.layout == "C" and array.dtype == types.float32:
        return _lanes(array, types.intp), generate
    return None


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = array.dtype == types.int32
        vector = builder.fptosi(values[2], ir.VectorType(_INT, WIDTH)) if whole else values[2]
        builder.store(vector, _address(context, builder, signature, values), align=4)

    if array.layout == "C" and array.dtype in (types.float32, types.int32):
        return types.void(array, types.intp, _lanes), generate
    return None


@intrinsic
def spread(_: Any, number: Any) -> Any:
    return _lanes(number), _on_vectors(lambda builder, lanes: lanes)


@intrinsic
def where(_: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    return _lanes(_flags, chosen, otherwise), _on_vectors(
        lambda builder, *all: builder.select(*all)
    )


@intrinsic
def lesser(_: Any, one: Any, other: Any) -> Any:
    return _lanes(one, other), _on_vectors(_choice("<"))


@intrinsic
def greater(_: Any, one: Any, other: Any) -> Any:
    return _lanes(one, other), _on_vectors(_choice(">"))


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f32")
        return builder.call(function, [vector])

    return _lanes(_lanes), _on_vectors(emit)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        for bit in reversed(range(WIDTH.bit_length() - 1)):
            partners = _shuffled(builder, vector, [lane ^ 1 << bit for lane in range(WIDTH)])
            vector = builder.fadd(vector, partners)
        return builder.extract_element(vector, _INT(0))

    return types.float32(_lanes), _on_vectors(emit)
