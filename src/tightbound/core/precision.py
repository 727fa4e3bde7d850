"""The types of float that code may compute in."""

from typing import Literal, NamedTuple, TypeAlias

Precision: TypeAlias = Literal["float64", "float32", "float16", "bfloat16"]


class FloatType(NamedTuple):
    eps: float
    words: str


# Finest first.
FLOAT_TYPES: dict[Precision, FloatType] = {
    "float64": FloatType(2.0**-52, "double precision"),
    "float32": FloatType(2.0**-23, "single precision"),
    "float16": FloatType(2.0**-10, "half precision"),
    "bfloat16": FloatType(2.0**-7, "bfloat16"),
}
SINGLE, HALF = FLOAT_TYPES["float32"].eps, FLOAT_TYPES["float16"].eps
# float16 spans 6e-5 to 65,504, which holds the squared gradients of constants up to this size.
HALF_SCALE = 16
