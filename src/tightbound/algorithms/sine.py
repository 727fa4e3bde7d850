"""Recipes for a frequency θ at which sin(θx) has given signs. Each returns θ/π, exactly."""

from fractions import Fraction

from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in


@built_in
def labels_before_the_point(labels: Array) -> Array:
    """θ = π (1/2 + Σⱼ (1 − yⱼ) 2ʲ)"""
    return Fraction(1, 2) + sum((1 - y) * 2**j for j, y in enumerate(labels, 1))


@built_in
def labels_after_the_point(labels: Array) -> Array:
    """θ = π · 0.y₁y₂…1 in binary, with one digit for each label"""
    return sum(y * Fraction(1, 2**j) for j, y in enumerate([*labels, 1], 1))
