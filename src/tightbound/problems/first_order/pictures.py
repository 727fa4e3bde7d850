"""A run of a first-order method, drawn on a slice through the function."""

from collections.abc import Sequence

import numpy as np

from tightbound.core.picture import Picture, Series
from tightbound.problems.first_order.trajectory import Trajectory

_SAMPLES = 120


def along_a_line(run: Trajectory) -> Sequence[Picture]:
    """The function on the line from the minimiser through the start, with the outputs."""
    f = run.f
    offsets = np.asarray(run.iterates, float) - f.minimiser
    length = np.linalg.norm(offsets[0])
    is_flat = len(offsets[0]) == 1
    direction = np.eye(1, len(offsets[0]))[0] if is_flat or length == 0 else offsets[0] / length
    places = offsets @ direction
    low, high = min(places.min(), 0), max(places.max(), 0)
    margin = 0.15 * ((high - low) or f.radius)
    line = np.linspace(low - margin, high + margin, _SAMPLES)
    series = [Series.of("f", line, [f.gap(f.minimiser + s * direction) for s in line])]
    if run.steps:
        series.append(Series.of("outputs", places, [f.gap(x) for x in run.iterates], "path"))
    series.append(Series.of("start", places[:1], [f.gap(f.start)], "points"))
    caption = "The function"
    if not is_flat:
        caption += f" on one line in {len(direction)} dimensions, from x* through the start"
    if not is_flat and run.steps:
        caption += ". Each output has its true value, above its nearest point on the line"
    x_label = "x − x*" if is_flat else "distance from x* towards the start"
    return [Picture(caption=f"{caption}.", x_label=x_label, y_label="f(x) − f*", series=series)]
