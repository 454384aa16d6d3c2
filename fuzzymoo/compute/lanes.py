"""A SIMD value for numba kernels: `LANES` consecutive floats that act as one number.

A kernel loads lanes, writes its formula once with `+ - * /` and the functions here, and stores or
totals the result. Scalars are broadcast at the lanes' precision, so float32 stays float32. LLVM
splits each value over the registers that the processor has.

Lanes exist only inside kernels, and nothing checks bounds: pad arrays to whole lanes.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32
CACHE_LINE = 64
FUSED = ("contract",)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(
        shape, dtype, buffer, -ctypes.addressof(ctypes.c_char.from_buffer(buffer.data)) % CACHE_LINE
    )


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


class Typed(NamedTuple):
    """An argument, as a code generator sees it."""

    value: Any
    kind: Any


def typed(signature: Any, args: Any) -> list[Typed]:
    return list(map(Typed, args, signature.args))


def address(context: Any, builder: Any, array: Typed, index: Typed) -> Any:
    """A pointer to `array[index]`, for an integer or a tuple, which is completed with zeros."""
    places = _integers(context, builder, index)
    places += [context.get_constant(types.intp, 0)] * (array.kind.ndim - len(places))
    fields = context.make_array(array.kind)(context, builder, array.value)
    return cgutils.get_item_pointer(context, builder, array.kind, fields, places)


def lanes_address(context: Any, builder: Any, array: Typed, index: Typed) -> Any:
    """`address`, as a pointer to lanes."""
    first = address(context, builder, array, index)
    return builder.bitcast(first, context.get_value_type(Lanes(array.kind.dtype)).as_pointer())


def _integers(context: Any, builder: Any, index: Typed) -> list[Any]:
    parts = [index]
    if isinstance(index.kind, types.BaseTuple):
        parts = list(map(Typed, cgutils.unpack_tuple(builder, index.value), index.kind))
    return [context.cast(builder, *part, types.intp) for part in parts]


def broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """`value` as lanes, if it is a scalar."""
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    scalar = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at `array[index]`. A short index tuple is completed with zeros."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(lanes_address(context, builder, *typed(signature, args)), align=1)

    return (Lanes(array.dtype)(array, index), generate) if array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write lanes from `array[index]` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target = lanes_address(context, builder, *typed(signature, args)[:2])
        builder.store(args[2], target, align=1)

    fits = array.layout == "C" and value == Lanes(array.dtype)
    return (types.void(array, index, value), generate) if fits else None


@intrinsic
def empty_lanes(_: Any, like: Any, shape: Any) -> Any:
    """In an allocating kernel: an unfilled array (*shape, LANES) that starts on a cache line."""
    kind = types.Array(like.dtype, len(shape) + 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integer = context.get_value_type(types.intp)
        sides = [*_integers(context, builder, Typed(args[1], shape)), integer(LANES)]
        strides = [integer(like.dtype.bitwidth // 8)]
        for side in reversed(sides):
            strides.insert(0, builder.mul(strides[0], side))
        memory = context.nrt.meminfo_alloc_aligned(builder, strides[0], CACHE_LINE)
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(context.nrt.meminfo_data(builder, memory), array.data.type)
        context.populate_array(
            array, data=data, shape=sides, strides=strides[1:], itemsize=strides[-1], meminfo=memory
        )
        return array._getvalue()

    return kind(like, shape), generate


@intrinsic
def full(_: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, at the precision of the array or lanes `like`."""
    lanes = Lanes(like.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return broadcast(context, builder, args[1], value, lanes)

    return lanes(like, value), generate


@intrinsic
def positions(_: Any, like: Any) -> Any:
    """0, 1, 2 and so on across the lanes, at the precision of `like`."""
    lanes = Lanes(like.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(lanes)(list(range(LANES)))

    return lanes(like), generate


def _call(builder: Any, name: str, returns: Any, *args: Any, **options: Any) -> Any:
    bits = 64 if args[-1].type.element == ir.DoubleType() else 32
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    vector = f"v{args[-1].type.count}f{bits}"
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{vector}")
    return builder.call(function, args, **options)


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scalar = args[0].type.element
        flags = ("reassoc", "contract", "nsz")
        return _call(builder, "vector.reduce.fadd", scalar, scalar(-0.0), args[0], fastmath=flags)

    return value.dtype(value), generate


def _common_lanes(*kinds: Any) -> Lanes | None:
    widths = {kind for kind in kinds if isinstance(kind, Lanes)}
    return widths.pop() if len(widths) == 1 else None


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and code of `emit(builder, *vectors)`, for a mix of lanes and scalars."""
    lanes = _common_lanes(*kinds)
    if lanes is None:
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, kinds, strict=True)
        return emit(builder, *(broadcast(context, builder, *pair, lanes) for pair in pairs))

    return lanes(*kinds), generate


def _unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: _lanewise(emit, a))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: _lanewise(emit, a, b))


def _define_operator(name: str, instruction: str) -> None:
    """Typed and lowered directly: an overload would compile a function for each pair of types."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, instruction)(a, b, flags=FUSED)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _lanewise(emit, *signature.args)[1](context, builder, signature, args)

    for function in (getattr(operator, name), getattr(operator, f"i{name}")):
        type_callable(function)(lambda _: lambda a, b: _common_lanes(a, b))
        for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(function, *kinds)(lower)


_define_operator("add", "fadd")
_define_operator("sub", "fsub")
_define_operator("mul", "fmul")
_define_operator("truediv", "fdiv")


def _select_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, `otherwise` in the rest."""
    return _lanewise(_select_less, a, b, then, otherwise)


def _splat(kind: Any, value: float) -> Any:
    return ir.Constant(kind, [kind.element(value)] * LANES)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    result = _splat(x.type, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = _call(builder, "fmuladd", x.type, result, x, _splat(x.type, coefficient))
    return result


def _float_layout(x: Any) -> tuple[Any, int, int]:
    """The integer vector of the same width as `x`, its mantissa bits and its exponent bias."""
    bits, mantissa, bias = (64, 52, 1023) if x.type.element == ir.DoubleType() else (32, 23, 127)
    return ir.VectorType(ir.IntType(bits), LANES), mantissa, bias


def _power_of_two(builder: Any, x: Any, series: list[float]) -> Any:
    """2^x = 2^n 2^f, with n the nearest integer and 2^f from `series`. Underflow and NaN give 0."""
    integers, mantissa, bias = _float_layout(x)
    low = _splat(x.type, -bias)
    x = _select_less(builder, low, x, x, low)
    # Adding this rounds x, and leaves the biased exponent of 2^n in the lowest bits.
    shift = _splat(x.type, 1.5 * 2**mantissa + bias)
    rounded = builder.fadd(x, shift)
    fraction = builder.fsub(x, builder.fsub(rounded, shift))
    power = builder.shl(builder.bitcast(rounded, integers), _splat(integers, mantissa))
    return builder.fmul(_polynomial(builder, fraction, series), builder.bitcast(power, x.type))


def _exp2(builder: Any, x: Any) -> Any:
    _, mantissa, bias = _float_layout(x)
    high = _splat(x.type, bias)
    series = [math.log(2) ** k / math.factorial(k) for k in range(13 if mantissa > 23 else 7)]
    return _power_of_two(builder, _select_less(builder, high, x, high, x), series)


def _log2(builder: Any, x: Any) -> Any:
    """log2 x = n + 2 atanh((f - 1)/(f + 1)) / ln 2, for x = 2^n f > 0 with f near 1."""
    integers, mantissa, bias = _float_layout(x)

    def bits(value: float) -> Any:
        return builder.bitcast(_splat(x.type, value), integers)

    raw = builder.bitcast(x, integers)
    width = _splat(integers, mantissa)
    biased = builder.lshr(builder.add(raw, builder.sub(bits(1), bits(math.sqrt(0.5)))), width)
    f = builder.bitcast(builder.add(builder.sub(raw, builder.shl(biased, width)), bits(1)), x.type)
    as_float = builder.bitcast(builder.or_(biased, bits(2**mantissa)), x.type)
    n = builder.fsub(as_float, _splat(x.type, 2**mantissa + bias))
    one = _splat(x.type, 1)
    z = builder.fdiv(builder.fsub(f, one), builder.fadd(f, one))
    series = [2 / math.log(2) / (2 * k + 1) for k in range(9 if mantissa > 23 else 4)]
    return _call(builder, "fmuladd", x.type, z, _polynomial(builder, builder.fmul(z, z), series), n)


def _power(builder: Any, x: Any, p: Any) -> Any:
    """x^p for x >= 0, with 0^0 = 1 and 0^p exactly 0 however small p > 0 is."""
    log2 = _select_less(builder, _splat(x.type, 0), x, _log2(builder, x), _splat(x.type, -1e30))
    return _exp2(builder, builder.fmul(log2, p))


minimum = _binary(lambda builder, a, b: _select_less(builder, a, b, a, b))
maximum = _binary(lambda builder, a, b: _select_less(builder, b, a, a, b))
sqrt = _unary(lambda builder, x: _call(builder, "sqrt", x.type, x))
exp = _unary(lambda builder, x: _exp2(builder, builder.fmul(x, _splat(x.type, 1 / math.log(2)))))
# 2^x for x <= 0, to one part in 10,000.
rough_exp2 = _unary(lambda builder, x: _power_of_two(builder, x, [1, 0.693283, 0.242211, 0.055009]))
# The logarithm of 0 is large, negative and finite, so 0 log 0 = 0.
log = _unary(lambda builder, x: builder.fmul(_log2(builder, x), _splat(x.type, math.log(2))))
power = _binary(_power)
