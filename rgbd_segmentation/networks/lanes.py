"""A SIMD register of float32 as a Numba type.

Numba vectorises loops, but will not keep a tile of sums in registers across one. A convolution
needs just that, and these three operations allow it. LLVM lowers them for any processor.
Indices are not checked.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _Lanes()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Pointer to `array.flat[index]`, where those are the call's first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _lanes(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any, floor: Any) -> Any:
    """`array.flat[index : index + LANES] = maximum(values, floor)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        given, least = arguments[2], _repeat(builder, arguments[3])
        clipped = builder.select(builder.fcmp_ordered(">", given, least), given, least)
        builder.store(clipped, builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, values, types.float32), generate


@intrinsic
def multiply_add(_: Any, array: Any, index: Any, factors: Any, sums: Any) -> Any:
    """`array.flat[index] * factors + sums`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar = builder.load(_address(context, builder, signature, arguments))
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
        )
        return builder.call(fused, [_repeat(builder, scalar), arguments[2], arguments[3]])

    return _lanes(array, types.intp, factors, sums), generate


def _repeat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
