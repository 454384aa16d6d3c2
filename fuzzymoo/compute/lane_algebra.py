"""The kernels' innermost loops, over consecutive rows of lanes: distances and dot products.

They are laid out for the processor's registers, as a loop in numba cannot be, and compile sooner.
Below, `rows[*index, j]` stands for `load(rows, (*index, j))`. Nothing checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fuzzymoo.compute.lanes import (
    CACHE_LINE,
    FUSED,
    LANES,
    Lanes,
    address,
    broadcast,
    lanes_address,
    typed,
)

_CHAINS = 8  # Derived: two multipliers with a latency of 4 need this many independent sums.
_DOTS_AT_ONCE = 4


@intrinsic
def squared_distance(_: Any, tiles: Any, observed: Any, tile: Any, centers: Any, k: Any) -> Any:
    """sum_j (observed[tile, j] (tiles[tile, j] - centers[k, j]))^2. `observed` may be None."""
    lanes = Lanes(tiles.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        arguments = typed(signature, args)
        first_row = lanes_address(context, builder, arguments[0], arguments[2])
        center = address(context, builder, *arguments[3:])

        def factors(j: Any) -> tuple[Any, Any]:
            number = broadcast(context, builder, _item(builder, center, j), centers.dtype, lanes)
            gap = builder.fsub(number, _item(builder, first_row, j))
            if observed != types.none:
                first_mask = lanes_address(context, builder, *arguments[1:3])
                gap = builder.fmul(gap, _item(builder, first_mask, j))
            return gap, gap

        shape = context.make_array(tiles)(context, builder, args[0]).shape
        return _sum_of_products(context, builder, lanes, builder.extract_value(shape, 1), factors)

    return lanes(tiles, observed, types.intp, centers, types.intp), generate


@intrinsic
def combination(_: Any, rows: Any, index: Any, numbers: Any, place: Any, count: Any) -> Any:
    """sum_j numbers[*place, j] rows[*index, j], over j below `count`."""
    lanes = Lanes(rows.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first_row = lanes_address(context, builder, *typed(signature, args)[:2])
        first_number = address(context, builder, *typed(signature, args)[2:4])

        def factors(j: Any) -> tuple[Any, Any]:
            number = _item(builder, first_number, j)
            spread = broadcast(context, builder, number, numbers.dtype, lanes)
            return spread, _item(builder, first_row, j)

        return _sum_of_products(context, builder, lanes, args[4], factors)

    return lanes(rows, index, numbers, place, types.intp), generate


@intrinsic
def add_dots(_: Any, sums: Any, place: Any, weight: Any, rows: Any, index: Any, count: Any) -> Any:
    """For each j below `count`, add `total(weight * rows[*index, j])` to `sums[*place, j]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first_sum = address(context, builder, *typed(signature, args)[:2])
        first_row = lanes_address(context, builder, *typed(signature, args)[3:5])
        n_registers = _count_registers(context, weight)
        weights = _split(builder, args[2], n_registers)

        def dot_in_a_register(j: Any) -> Any:
            parts = _split(builder, _item(builder, first_row, j), n_registers)
            summed = builder.fmul(weights[0], parts[0], flags=FUSED)
            for pair in zip(weights[1:], parts[1:], strict=True):
                summed = _multiply_add(builder, *pair, summed)
            return summed

        def add_group(group: list[Any]) -> None:
            doubles = ir.VectorType(ir.DoubleType(), len(group))
            dots = builder.fpext(_totals(builder, list(map(dot_in_a_register, group))), doubles)
            target = builder.bitcast(builder.gep(first_sum, group[:1]), doubles.as_pointer())
            builder.store(builder.fadd(builder.load(target, align=1), dots), target, align=1)

        _in_groups(builder, args[5], _DOTS_AT_ONCE, add_group)

    fits = sums.dtype == types.float64 and weight == Lanes(rows.dtype)
    return (types.void(sums, place, weight, rows, index, types.intp), generate) if fits else None


@intrinsic
def prefetch(_: Any, rows: Any, index: Any, count: Any) -> Any:
    """Ask memory for `count` rows from `rows[index]` on, ahead of use. They need not exist."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first_row = lanes_address(context, builder, *typed(signature, args)[:2])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        options = list(map(cgutils.int32_t, (0, 2, 1)))  # To read, into the second cache, as data.

        def ask(group: list[Any]) -> None:
            row = builder.bitcast(builder.gep(first_row, group), cgutils.voidptr_t)
            for offset in range(0, LANES * rows.dtype.bitwidth // 8, CACHE_LINE):
                builder.call(function, [builder.gep(row, [cgutils.int32_t(offset)]), *options])

        _in_groups(builder, args[2], 1, ask)

    return types.void(rows, index, types.intp), generate


def _count_registers(context: Any, lanes: Lanes) -> int:
    """How many registers one value takes. Narrower processors are treated as AVX2."""
    register_bits = 512 if "+avx512f" in context.codegen().magic_tuple()[2] else 256
    return LANES * lanes.dtype.bitwidth // register_bits


def _in_groups(builder: Any, count: Any, largest: int, emit: Callable[[list[Any]], None]) -> None:
    """`emit` of each group of `range(count)`: of `largest` numbers, and then of each half of it."""
    number = count.type

    def emit_from(first: Any, size: int) -> None:
        emit([builder.add(first, number(offset)) for offset in range(size)])

    with cgutils.for_range(builder, builder.udiv(count, number(largest))) as loop:
        emit_from(builder.mul(loop.index, number(largest)), largest)
        last_block = builder.block
    _forbid_unrolling(last_block.terminator)
    size = largest
    while size := size // 2:
        is_left = builder.icmp_unsigned("!=", builder.and_(count, number(size)), number(0))
        with builder.if_then(is_left):
            emit_from(builder.and_(count, number(-2 * size)), size)


def _forbid_unrolling(jump: Any) -> None:
    """More copies of the loop that this jump closes would only take time to compile."""
    module = jump.module
    properties = ir.MDValue(module, [], str(len(module.metadata)))
    properties.operands = properties, module.add_metadata(["llvm.loop.unroll.disable"])
    jump.set_metadata("llvm.loop", properties)


def _sum_of_products(
    context: Any, builder: Any, lanes: Lanes, count: Any, factors: Callable[[Any], tuple[Any, Any]]
) -> Any:
    """The sum over j of the product of `factors(j)`, in enough parts to keep the core busy."""
    zero = context.get_value_type(lanes)(None)
    n_parts = _CHAINS // _count_registers(context, lanes)
    parts = [cgutils.alloca_once_value(builder, zero) for _ in range(n_parts)]

    def add_group(group: list[Any]) -> None:
        for j, part in zip(group, parts, strict=False):
            builder.store(_multiply_add(builder, *factors(j), builder.load(part)), part)

    _in_groups(builder, count, n_parts, add_group)
    summed = builder.load(parts[0])
    for part in parts[1:]:
        summed = builder.fadd(summed, builder.load(part))
    return summed


def _totals(builder: Any, vectors: list[Any]) -> Any:
    """One vector with the sum of each. Two are folded at once, which halves the shuffles."""
    count = len(vectors)
    width = vectors[0].type.count
    while len(vectors) > 1:
        run = count // len(vectors)
        kept = [i if i // run % 2 == 0 else i - run + width for i in range(width)]
        folded = [i + run for i in kept]
        vectors = [
            builder.fadd(_shuffle(builder, a, b, kept), _shuffle(builder, a, b, folded))
            for a, b in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    summed = vectors[0]
    while summed.type.count > count:
        summed = builder.fadd(*_split(builder, summed, 2))
    return summed


def _item(builder: Any, first: Any, j: Any) -> Any:
    return builder.load(builder.gep(first, [j]), align=1)


def _multiply_add(builder: Any, a: Any, b: Any, addend: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=FUSED), addend, flags=FUSED)


def _shuffle(builder: Any, a: Any, b: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(places))(places))


def _split(builder: Any, vector: Any, n_parts: int) -> list[Any]:
    width = vector.type.count // n_parts
    starts = range(0, vector.type.count, width)
    return [_shuffle(builder, vector, vector, list(range(at, at + width))) for at in starts]
