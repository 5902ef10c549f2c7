"""A tile of float32 sums, `ROWS` by `COLUMNS`, that lives in SIMD registers, as a Numba type.

Numba vectorises loops, but will not keep a tile of sums in registers across one. A convolution
needs just that, and these three operations allow it. LLVM lowers them for any processor.
Indices count through a contiguous array's elements, and are not checked.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

COLUMNS = 16
ROWS = 8 if binding.get_host_cpu_features().get("avx512f") else 4  # more would spill
_ROW = ir.VectorType(ir.FloatType(), COLUMNS)
_TILE = ir.ArrayType(_ROW, ROWS)


class _Tile(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{ROWS}x{COLUMNS}")


@register_model(_Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _TILE)


_tile = _Tile()


@intrinsic
def start(_: Any, array: Any, index: Any) -> Any:
    """A tile in which every row is `array[index : index + COLUMNS]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, *arguments)
        return cgutils.pack_array(builder, [_load_row(builder, address)] * ROWS)

    return _tile(array, types.intp), generate


@intrinsic
def add_outer(_: Any, tile: Any, left: Any, at: Any, step: Any, right: Any, index: Any) -> Any:
    """`tile + outer(left[at::step][:ROWS], right[index:][:COLUMNS])`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, left, *arguments[1:3])
        factors = _load_row(builder, _address(context, builder, right, *arguments[4:]))
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_ROW, [_ROW] * 3), f"llvm.fmuladd.v{COLUMNS}f32"
        )
        rows = []
        for row in range(ROWS):
            scalar = _repeated(builder, builder.load(_stepped(builder, first, arguments[3], row)))
            rows.append(
                builder.call(fused, [scalar, factors, builder.extract_value(arguments[0], row)])
            )
        return cgutils.pack_array(builder, rows)

    return _tile(tile, left, types.intp, types.intp, right, types.intp), generate


@intrinsic
def store(_: Any, tile: Any, array: Any, at: Any, step: Any, floor: Any) -> Any:
    """Writes `maximum(tile, floor)` from `array[at]` on, with its rows `step` apart."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first, least = (
            _address(context, builder, array, *arguments[1:3]),
            _repeated(builder, arguments[4]),
        )
        for row in range(ROWS):
            sums = builder.extract_value(arguments[0], row)
            clipped = builder.select(builder.fcmp_ordered(">", sums, least), sums, least)
            address = _stepped(builder, first, arguments[3], row)
            builder.store(clipped, builder.bitcast(address, _ROW.as_pointer()), align=4)

    return types.void(tile, array, types.intp, types.intp, types.float32), generate


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _stepped(builder: Any, address: Any, step: Any, count: int) -> Any:
    return builder.gep(address, [builder.mul(step, step.type(count))])


def _load_row(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, _ROW.as_pointer()), align=4)


def _repeated(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_ROW(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), COLUMNS)(None))
