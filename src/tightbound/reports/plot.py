"""A picture as SVG. Its colours come from the page's style sheet, so it follows dark mode."""

from collections.abc import Iterable
from itertools import groupby

from markupsafe import Markup

from tightbound.core.picture import Picture, Series
from tightbound.reports.axis import Axis, can_draw

_WIDTH, _HEIGHT = 420, 270
_TOP, _RIGHT, _BOTTOM = 8, _WIDTH - 14, _HEIGHT - 42
_MOST_MARKERS = 30
# A shape for each colour, so that no series is told by its colour alone.
_MARKERS = (
    "m-3 0a3 3 0 106 0a3 3 0 10-6 0",
    "m-2.7-2.7h5.4v5.4h-5.4z",
    "m0-5l4.7 8h-9.4z",
    "m0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z",
    "m0 4.5l4-7h-8z",
    "m-4-1.3h2.7v-2.7h2.6v2.7h2.7v2.6h-2.7v2.7h-2.6v-2.7h-2.7z",
)

_Pixel = tuple[float, float]


def plot(picture: Picture) -> Markup:
    """A figure with labelled axes, a legend and a caption; nothing if no point can be drawn."""
    shown = [(series, _points(picture, series)) for series in picture.series]
    points = [point for _, some in shown for point in some]
    if not points:
        return Markup()
    ends = [end for s in picture.series for pair in s.intervals or () for end in pair]
    heights = [y for _, y in points] + [end for end in ends if can_draw(end, picture.log_y)]
    y = Axis(heights, picture.log_y, _BOTTOM, _TOP)
    left = 30 + 6.5 * max((len(label) for _, label in y.ticks()), default=0)
    x = Axis((x for x, _ in points), picture.log_x, left, _RIGHT)
    marks, legend = [], []
    for index, (series, some) in enumerate(shown):
        colour = (index if series.colour is None else series.colour) % len(_MARKERS)
        pixels = [pixel for pixel, _ in groupby((x(a), y(b)) for a, b in some)]
        marks.append(_marks(series, colour, pixels, _band(picture, series, x, y)))
        if series.label and some:
            legend.append(_key(series, colour))
    lost = sum(len(series.x) - len(some) for series, some in shown)
    caption = picture.caption + (f" Values off the scale, not drawn: {lost}." if lost else "")
    return Markup(
        '<figure class="plot"><svg viewBox="0 0 {} {}" role="img" aria-label="{} against {}">{}{}'
        '</svg><div class="legend">{}</div><figcaption>{}</figcaption></figure>'
    ).format(
        _WIDTH,
        _HEIGHT,
        picture.y_label,
        picture.x_label,
        _frame(picture, x, y),
        Markup("".join(marks)),
        Markup().join(legend),
        caption.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"),
    )


def _points(picture: Picture, series: Series) -> list[tuple[float, float]]:
    pairs = zip(series.x, series.y, strict=False)
    return [(a, b) for a, b in pairs if can_draw(a, picture.log_x) and can_draw(b, picture.log_y)]


def _frame(picture: Picture, x: Axis, y: Axis) -> Markup:
    across, up = x.ticks(), y.ticks()
    grid = "".join(f"M{at:g} {_TOP}V{_BOTTOM}" for at, _ in across)
    grid += "".join(f"M{x.start:g} {at:g}H{_RIGHT}" for at, _ in up)
    if sum(len(label) for _, label in across) > 40:
        across = across[::2]
    text = '<text x="{:g}" y="{:g}">{}</text>'.format
    below = "".join(text(at, _BOTTOM + 16, label) for at, label in across)
    beside = "".join(text(x.start - 5, at + 4, label) for at, label in up)
    return Markup(
        f'<path class="grid" d="{grid}"/>'
        f'<path class="axes" d="M{x.start:g} {_TOP}V{_BOTTOM}H{_RIGHT}"/>'
        f'<g class="across">{below}</g><g class="up">{beside}</g><g class="labels">'
        f'<text x="{(x.start + _RIGHT) / 2:g}" y="{_HEIGHT - 6}">{{}}</text>'
        f'<text transform="translate(13 {(_TOP + _BOTTOM) / 2:g})rotate(-90)">{{}}</text></g>'
    ).format(picture.x_label, picture.y_label)


def _polyline(pixels: Iterable[_Pixel]) -> str:
    return " ".join(f"{a:g},{b:g}" for a, b in pixels)


def _band(picture: Picture, series: Series, x: Axis, y: Axis) -> list[_Pixel]:
    """The outline of the intervals. An end that is off the scale stops at the frame."""

    def height(end: float) -> float:
        return y(end) if can_draw(end, picture.log_y) else y.end if end > 0 else y.start

    pairs = zip(series.x, series.intervals or (), strict=False)
    spans = [(x(a), ends) for a, ends in pairs if can_draw(a, picture.log_x)]
    lower = [(a, height(low)) for a, (low, _) in spans]
    return lower + [(a, height(high)) for a, (_, high) in reversed(spans)]


def _marks(series: Series, colour: int, pixels: list[_Pixel], band: list[_Pixel]) -> str:
    drawn = f'<polygon points="{_polyline(band)}"/>' if band else ""
    if series.style != "points":
        drawn += f'<polyline points="{_polyline(pixels)}"/>'
    if series.style == "path":
        # Counted from the end, which is the point that a claim is usually about.
        pixels = pixels[:: -(1 + len(pixels) // _MOST_MARKERS)]
    if series.style in ("points", "path"):
        shapes = "".join(f"M{a:g} {b:g}{_MARKERS[colour]}" for a, b in pixels)
        drawn += f'<path d="{shapes}"/>'
    return f'<g class="series c{colour} {series.style}">{drawn}</g>'


def _key(series: Series, colour: int) -> Markup:
    line = "" if series.style == "points" else '<polyline points="1,6 27,6"/>'
    marker = f'<path d="M14 6{_MARKERS[colour]}"/>' if series.style in ("points", "path") else ""
    sample = (
        f'<svg viewBox="0 0 28 12" class="series c{colour} {series.style}">{line}{marker}</svg>'
    )
    return Markup("<span>{}{}</span>").format(Markup(sample), series.label)
