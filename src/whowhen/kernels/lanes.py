"""A Numba type that holds one float32 for each of `WIDTH` frames.

Arithmetic on it becomes vector instructions on any processor, whereas Numba vectorises plain
loops only sometimes, and never those that call `exp`. Numbers mix with it as in NumPy. These
functions exist only inside kernels.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 64  # four AVX-512 registers: enough independent work to hide each instruction's latency
Lanes = Any
# Callers leave out an intrinsic's first parameter, which Numba's own annotations do not allow.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSED = ("contract",)
_MANTISSA_BITS = 23


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"Lanes{WIDTH}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_LANES = _LanesType()


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _lanewise(emit: Callable[..., Any], result: Any = _LANES) -> Callable[..., Any]:
    """Numba's code generator for `emit(builder, *vectors)`, given its arguments' types."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair) for pair in pairs))

    return lambda *kinds: (result(*kinds), generate)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
    index = [context.cast(builder, value, part, types.intp) for value, part in parts]
    index += [context.get_constant(types.intp, 0)] * (kind.ndim - len(index))
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


def _is_packed(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`WIDTH` values from `array[index]` on, unchecked; indices left out are 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)

    return (_LANES(array, index), generate) if _is_packed(array) else None


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _spread(context, builder, values[2], signature.args[2])
        builder.store(vector, _address(context, builder, signature, values), align=4)

    return (types.none(array, index, value), generate) if _is_packed(array) else None


@_intrinsic
def full(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return _lanewise(lambda builder, vector: vector)(number)


def _maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """The larger in each lane; `right` where either is NaN."""
    return _lanewise(_maximum)(left, right)


@_intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum over lanes, added in a fixed order."""

    def emit(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            picks = ir.VectorType(ir.IntType(32), half)
            low, high = (picks(list(range(first, first + half))) for first in (0, half))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, p) for p in (low, high)))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _lanewise(emit, types.float32)(value)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    result = _FLOATS(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        product = builder.fmul(result, x, flags=_FUSED)
        result = builder.fadd(product, _FLOATS(coefficient), flags=_FUSED)
    return result


@_intrinsic
def exp(_: Any, value: Any) -> Any:
    """For values up to 0, to six digits; never below e⁻⁴⁰, since denormal numbers are slow."""

    def emit(builder: Any, x: Any) -> Any:
        octaves = builder.fmul(_maximum(builder, x, _FLOATS(-40.0)), _FLOATS(1 / math.log(2)))
        whole = builder.fptosi(builder.fsub(octaves, _FLOATS(0.5)), _INTS)
        rest = builder.fsub(octaves, builder.sitofp(whole, _FLOATS))
        power = _polynomial(builder, rest, [math.log(2) ** n / math.factorial(n) for n in range(7)])
        exponent = builder.shl(whole, _INTS(_MANTISSA_BITS))
        return builder.bitcast(builder.add(builder.bitcast(power, _INTS), exponent), _FLOATS)

    return _lanewise(emit)(value)


@_intrinsic
def log(_: Any, value: Any) -> Any:
    """For positive values, to six digits."""

    def emit(builder: Any, x: Any) -> Any:
        bits = builder.bitcast(x, _INTS)
        offset = builder.sub(bits, builder.bitcast(_FLOATS(math.sqrt(0.5)), _INTS))
        octaves = builder.ashr(offset, _INTS(_MANTISSA_BITS))
        exponent = builder.shl(octaves, _INTS(_MANTISSA_BITS))
        rest = builder.bitcast(builder.sub(bits, exponent), _FLOATS)  # from √½ to √2
        ratio = builder.fdiv(builder.fsub(rest, _FLOATS(1.0)), builder.fadd(rest, _FLOATS(1.0)))
        series = _polynomial(builder, builder.fmul(ratio, ratio), [2.0, 2 / 3, 2 / 5, 2 / 7])
        whole = builder.fmul(builder.sitofp(octaves, _FLOATS), _FLOATS(math.log(2)))
        return builder.fadd(whole, builder.fmul(ratio, series))

    return _lanewise(emit)(value)


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=_FUSED)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(emit)(*signature.args)[1](context, builder, signature, values)

    def typer(_: Any) -> Any:
        return lambda left, right: _LANES if _LANES in (left, right) else None

    for function in operators:
        type_callable(function)(typer)
        for kinds in ((_LanesType,) * 2, (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(function, *kinds)(generate)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv, operator.itruediv)
