"""Sixteen numbers as one value in compiled code, held in the processor's vector registers.

Numba does not vectorise loops this short by itself. `load(array, at)` reads the sixteen elements from flat
index `at` of a contiguous array. Floats take `+` and `*`, and integers `&` and `>>`, with lanes or
a number on the right.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16

# Callers leave out an intrinsic's first parameter, which type checkers cannot know.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic
_INT = ir.IntType(32)
_FUSE = ("contract",)


class _Lanes(types.Type):
    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"Lanes({element}, {width})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), kind.width))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of element `values[1]` of the array `values[0]`."""
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(data, [context.cast(builder, values[1], signature.args[1], types.intp)])


def _shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(picks)), picks))


def vectors_of(width: int) -> tuple[Any, Any]:
    """`load(array, at)` and `zeros(like)` for vectors of a power of two, up to 64. `like` gives the element type."""

    @intrinsic
    def load(_: Any, array: Any, at: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pointer = context.get_value_type(signature.return_type).as_pointer()
            return builder.load(builder.bitcast(_address(context, builder, signature, values), pointer), align=1)

        return _Lanes(array.dtype, width)(array, at), emit

    @intrinsic
    def zeros(_: Any, like: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return ir.Constant(context.get_value_type(signature.return_type), None)

        return _Lanes(like.dtype, width)(like), emit

    return load, zeros


load, zeros = vectors_of(LANES)


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.bitcast(_address(context, builder, signature, values), values[2].type.as_pointer())
        builder.store(values[2], pointer, align=1)

    return (types.void(array, at, lanes), emit) if lanes.element == array.dtype else None


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, by adding one half to the other until one is left."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) > 0:
            low, high = (_shuffle(builder, vector, list(range(at, at + half))) for at in (0, half))
            vector = builder.fadd(low, high) if isinstance(lanes.element, types.Float) else builder.add(low, high)
        return builder.extract_element(vector, _INT(0))

    return lanes.element(lanes), emit


def _binary(build: Callable[[Any, Any, Any], Any], gives: Any = None) -> Any:
    """An intrinsic of lanes and of more lanes or a number. `build` takes LLVM's builder and the two as vectors."""

    @intrinsic
    def apply(_: Any, lanes: Any, other: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            vector, second = values
            if not isinstance(other, _Lanes):
                number = context.cast(builder, second, other, lanes.element)
                first = builder.insert_element(ir.Constant(vector.type, None), number, _INT(0))
                second = _shuffle(builder, first, [0] * lanes.width)
            return build(builder, vector, second)

        return (gives or lanes)(lanes, other), emit

    return apply


def _as_integer(builder: Any, bits: Any) -> Any:
    return builder.zext(builder.bitcast(bits, ir.IntType(bits.type.count)), ir.IntType(64))


# Each gives an integer whose bit i says how lane i compares with a number: `above` for floats, `equal` for integers.
above = _binary(lambda builder, x, y: _as_integer(builder, builder.fcmp_ordered(">", x, y)), types.int64)
equal = _binary(lambda builder, x, y: _as_integer(builder, builder.icmp_unsigned("==", x, y)), types.int64)
# flushed(lanes, floor) has zero for the lanes that do not exceed the floor. Denormal numbers are very slow.
flushed = _binary(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, ir.Constant(x.type, None)))
capped = _binary(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))


@intrinsic
def only(_: Any, lanes: Any, bits: Any) -> Any:
    """The lanes whose bit is set in an integer, and zero for the others."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.trunc(values[1], ir.IntType(lanes.width))
        kept = builder.bitcast(bits, ir.VectorType(ir.IntType(1), lanes.width))
        return builder.select(kept, values[0], ir.Constant(values[0].type, None))

    return lanes(lanes, types.int64), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of an int64's lowest set bit, or 64 if none is set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """How many bits of an int64 are set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


def _define(operation: Any, instruction: str) -> None:
    """Make a Python operator on lanes compile to this instruction of LLVM's."""
    flags = _FUSE if instruction.startswith("f") else ()
    apply = _binary(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=flags))

    @overload(operation, jit_options={"forceinline": True})
    def on_lanes(left: Any, right: Any) -> Any:
        def run(left: Any, right: Any) -> Any:
            return apply(left, right)

        return run if isinstance(left, _Lanes) else None


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")
_define(operator.and_, "and_")
_define(operator.rshift, "lshr")


@intrinsic
def opaque(_: Any, index: Any) -> Any:
    """The same integer, of which the optimiser knows nothing.

    A loop over rows of one array is vectorised only if they do not overlap. LLVM tests that once for all the
    rows that an outer loop visits, so the test fails. Hiding the outer loop's index makes it test each time.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.asm(ir.FunctionType(values[0].type, [values[0].type]), "", "=r,0", values, False)

    return types.int64(types.int64), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start fetching an element from memory. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, at), emit
