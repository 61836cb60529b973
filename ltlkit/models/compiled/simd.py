"""SIMD vectors of sixteen floats, for loops that are too short for the compiler to vectorise.

Each instruction here emits LLVM's vector operations, which LLVM fits to the CPU at hand. Only
compiled code calls it, and leaves out its first argument.
"""

import inspect
import math
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import ir

from solvers.support import jit_compiler

LANES = 16
Vector = Any

FLOATS, _INTEGERS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32)))
INDEX = ir.IntType(64)
_LEAST_EXPONENT = -80.0  # below which `exp` gives 0, well before floats turn denormal and slow
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_BITS_OF_ROOT_HALF = 0x3F3504F3


class Emitter:
    """Numba's context for emitting the code of one call, with the types of the arguments."""

    def __init__(self, context: Any, builder: Any, types: Any) -> None:
        self.context, self.builder, self.types = context, builder, types

    def matrix(self, argument: int, value: Any) -> "Matrix":
        view = self.context.make_array(self.types[argument])
        return Matrix(self, view(self.context, self.builder, value))

    def shuffle(self, left: Vector, right: Vector, order: list[int]) -> Vector:
        return self.builder.shuffle_vector(left, right, ir.Constant(_INTEGERS, order))

    def call(self, name: str, *operands: Any) -> Any:
        from numba.core import cgutils

        kind = ir.FunctionType(FLOATS, [FLOATS] * len(operands))
        full_name = f"llvm.{name}.v{LANES}f32"
        function = cgutils.get_or_insert_function(self.builder.module, kind, full_name)
        return self.builder.call(function, operands)


class Matrix:
    """A two-dimensional array, or a view of one. A vector holds neighbours in a row."""

    def __init__(self, code: Emitter, view: Any) -> None:
        self._code, self._data = code, view.data
        self.rows, self.columns = (code.builder.extract_value(view.shape, at) for at in (0, 1))
        self._strides = [code.builder.extract_value(view.strides, at) for at in (0, 1)]

    def load(self, row: Any, column: Any) -> Vector:
        return self._code.builder.load(self._address(row, column, FLOATS), align=4)

    def load_one(self, row: Any, column: Any) -> Any:
        return self._code.builder.load(self._address(row, column, FLOATS.element), align=4)

    def store(self, row: Any, column: Any, vector: Vector) -> None:
        self._code.builder.store(vector, self._address(row, column, FLOATS), align=4)

    def require(self, row: Any, column: Any, width: int = 1) -> None:
        """Emit a bounds check for these floats, if checks are on. Loads and stores have none."""
        from numba.core import cgutils

        if jit_compiler.checks_bounds():
            context, builder = self._code.context, self._code.builder
            last = builder.add(column, INDEX(width - 1))
            for index, size in ((row, self.rows), (column, self.columns), (last, self.columns)):
                cgutils.do_boundscheck(context, builder, index, size)

    def _address(self, row: Any, column: Any, kind: Any) -> Any:
        builder = self._code.builder
        step = INDEX(4) if kind == FLOATS else self._strides[1]
        offset = builder.add(builder.mul(row, self._strides[0]), builder.mul(column, step))
        start = builder.bitcast(self._data, ir.IntType(8).as_pointer())
        return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())


@cache
def _vector_type() -> Any:
    from numba import extending, types

    kind = type("Vector", (types.Type,), {})
    model: Any = extending.models.PrimitiveModel
    extending.register_model(kind)(lambda manager, vector: model(manager, vector, FLOATS))
    return kind("vector")


def instruction(emit: Callable[..., Any]) -> Callable[..., Vector]:
    """Make a function that emits LLVM code callable from compiled code."""

    def register() -> None:
        from numba import extending, types

        scalars = {None: types.none, float: types.float32}
        result = scalars.get(emit.__annotations__["return"]) or _vector_type()

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(Emitter(context, builder, signature.args), *values)
            return context.get_dummy_value() if value is None else value

        def typer(*arguments: Any) -> Any:
            return result

        own = inspect.signature(emit)
        typer.pysig = own.replace(parameters=list(own.parameters.values())[1:])  # type: ignore[attr-defined]
        extending.type_callable(emit)(lambda context: typer)
        extending.lower_builtin(emit, types.VarArg(types.Any))(lower)

    jit_compiler.announce(register)
    return emit


def constant(value: float, kind: Any = FLOATS) -> Any:
    return ir.Constant(kind, [value] * LANES)


@instruction
def load(code: Emitter, matrix: Any, row: Any, column: Any) -> Vector:
    matrix = code.matrix(0, matrix)
    matrix.require(row, column, LANES)
    return matrix.load(row, column)


@instruction
def store(code: Emitter, matrix: Any, row: Any, column: Any, vector: Vector) -> None:
    matrix = code.matrix(0, matrix)
    matrix.require(row, column, LANES)
    matrix.store(row, column, vector)


@instruction
def swap_pairs(code: Emitter, vector: Vector) -> Vector:
    """Swap each even lane with the odd one after it."""
    return code.shuffle(vector, vector, [lane ^ 1 for lane in range(LANES)])


@instruction
def sum_lanes(code: Emitter, vector: Vector) -> Vector:
    """Put the sum of all lanes in every lane."""
    for bit in (8, 4, 2, 1):
        others = code.shuffle(vector, vector, [lane ^ bit for lane in range(LANES)])
        vector = code.builder.fadd(vector, others)
    return vector


@instruction
def total(code: Emitter, vector: Vector) -> float:
    """Add up the lanes."""
    for count in (8, 4, 2, 1):
        kind = ir.VectorType(_INTEGERS.element, count)
        halves = (ir.Constant(kind, list(range(at, at + count))) for at in (0, count))
        vector = code.builder.fadd(
            *(code.builder.shuffle_vector(vector, vector, x) for x in halves)
        )
    number: float = code.builder.extract_element(vector, INDEX(0))
    return number


@instruction
def sqrt(code: Emitter, vector: Vector) -> Vector:
    return code.call("sqrt", vector)


@instruction
def where_positive(code: Emitter, tested: Vector, vector: Vector) -> Vector:
    """Keep the lanes in which `tested` is positive, and set the others to zero."""
    is_positive = code.builder.fcmp_ordered(">", tested, constant(0.0))
    return code.builder.select(is_positive, vector, constant(0.0))


@instruction
def broadcast(code: Emitter, number: Any) -> Vector:
    """Put the same float in every lane."""
    single = (
        number if number.type == FLOATS.element else code.builder.fptrunc(number, FLOATS.element)
    )
    first = code.builder.insert_element(constant(0.0), single, _INTEGERS.element(0))
    return code.builder.shuffle_vector(first, first, constant(0, _INTEGERS))


@instruction
def multiply_add(code: Emitter, left: Vector, right: Vector, term: Vector) -> Vector:
    return code.call("fmuladd", left, right, term)


def _arithmetic(name: str) -> Callable[..., Vector]:
    def emit(code: Emitter, left: Vector, right: Vector) -> Vector:
        return getattr(code.builder, name)(left, right)

    return instruction(emit)


add, subtract, multiply, divide = map(_arithmetic, ("fadd", "fsub", "fmul", "fdiv"))


@instruction
def maximum(code: Emitter, left: Vector, right: Vector) -> Vector:
    return code.builder.select(code.builder.fcmp_ordered(">", left, right), left, right)


@instruction
def exp(code: Emitter, power: Vector) -> Vector:
    """Compute e to powers of at most 0, as a power of two times a Taylor series of the rest."""
    builder = code.builder
    is_tiny = builder.fcmp_ordered("<", power, constant(_LEAST_EXPONENT))
    power = builder.select(is_tiny, constant(0.0), power)
    # The conversion cuts towards zero, so taking a half off rounds a negative number.
    twos = code.call("fmuladd", power, constant(1 / math.log(2)), constant(-0.5))
    twos = builder.fptosi(twos, _INTEGERS)
    rest = code.call("fmuladd", builder.sitofp(twos, FLOATS), constant(-math.log(2)), power)
    series = constant(1 / math.factorial(6))
    for degree in range(5, -1, -1):
        series = code.call("fmuladd", series, rest, constant(1 / math.factorial(degree)))
    exponent = builder.add(twos, constant(_EXPONENT_BIAS, _INTEGERS))
    scale = builder.bitcast(builder.shl(exponent, constant(_MANTISSA_BITS, _INTEGERS)), FLOATS)
    return builder.select(is_tiny, constant(0.0), builder.fmul(series, scale))


@instruction
def log(code: Emitter, number: Vector) -> Vector:
    """Compute logarithms of positive numbers, from their exponents and a series for the rest."""
    builder = code.builder
    bits = builder.bitcast(number, _INTEGERS)
    twos = builder.sub(bits, constant(_BITS_OF_ROOT_HALF, _INTEGERS))
    twos = builder.ashr(twos, constant(_MANTISSA_BITS, _INTEGERS))
    rest = builder.sub(bits, builder.shl(twos, constant(_MANTISSA_BITS, _INTEGERS)))
    rest = builder.bitcast(rest, FLOATS)  # between the square roots of 1/2 and of 2
    # log(rest) = 2 * atanh(ratio)
    ratio = builder.fdiv(builder.fsub(rest, constant(1.0)), builder.fadd(rest, constant(1.0)))
    square, series = builder.fmul(ratio, ratio), constant(2 / 9)
    for degree in (7, 5, 3, 1):
        series = code.call("fmuladd", series, square, constant(2 / degree))
    whole = builder.fmul(builder.sitofp(twos, FLOATS), constant(math.log(2)))
    return code.call("fmuladd", series, ratio, whole)
