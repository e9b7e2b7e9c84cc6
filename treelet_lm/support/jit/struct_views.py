"""What compiled code needs of NumPy's records, and Numba lacks."""

from typing import Any

from llvmlite import ir
from numba import types

from treelet_lm.support.jit.simd import intrinsic


@intrinsic
def slot_at(_: Any, record: Any, index: Any) -> Any:
    """A field by its number, of a record whose fields are all int32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = builder.bitcast(values[0], ir.IntType(32).as_pointer())
        return builder.sext(builder.load(builder.gep(fields, [values[1]])), ir.IntType(64))

    return types.int64(record, types.int64), emit


@intrinsic
def records_at(_: Any, address: Any, count: Any, like: Any) -> Any:
    """A view of `count` elements at an address, of the type of the array `like`. The caller keeps them alive."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view, size = context.make_array(like)(context, builder), context.get_constant(types.intp, like.dtype.size)
        length = context.cast(builder, values[1], count, types.intp)
        data = builder.inttoptr(values[0], view.data.type)
        context.populate_array(view, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
        return view._getvalue()

    return like(types.int64, count, like), emit
