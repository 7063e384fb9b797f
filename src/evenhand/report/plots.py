"""Rates with their intervals, and line plots, as SVG."""

import math
from collections.abc import Callable, Sequence
from html import escape

from evenhand.report.content import Curves, Plot, Series, cell_text

# A plot of rates with their intervals, as SVG.

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#d55e00", "#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9")
_WIDTH, _LEAST_LEFT, _RIGHT, _TOP, _LINE, _GAP = 760, 170, 30, 40, 15, 16


def render_plot(plot: Plot) -> str:
    series = list(dict.fromkeys(name for group in plot.groups.values() for name in group))
    lows = [each.low for group in plot.groups.values() for each in group.values() if each]
    first_tenth = min(math.floor(10 * min(lows, default=0)), 8)
    margin = max(_LEAST_LEFT, 24 + 7 * min(max(map(len, plot.groups), default=0), 50))
    band = len(series) * _LINE + _GAP
    bottom = _TOP + len(plot.groups) * band

    def x(share: float) -> float:
        span = _WIDTH - margin - _RIGHT
        return round(margin + span * (10 * share - first_tenth) / (10 - first_tenth), 1)

    shapes = []
    for row, name in enumerate(plot.groups):
        top = _TOP + row * band
        if row % 2 == 0:
            shapes.append(f'<rect y="{top}" width="{_WIDTH}" height="{band}" fill="#8881"/>')
        shapes.append(svg_text(margin - 14, top + band / 2 + 4, name, "end"))
    for tenth in range(first_tenth, 11):
        shapes.append(f'<path d="M{x(tenth / 10)} {_TOP}V{bottom}" stroke="#8884"/>')
        shapes.append(svg_text(x(tenth / 10), bottom + 18, f"{10 * tenth}%", "middle"))
    shapes.append(svg_text((margin + _WIDTH - _RIGHT) / 2, bottom + 40, plot.axis, "middle"))
    for index, name in enumerate(series):
        colour = COLOURS[2 * index if len(series) == 2 else index % len(COLOURS)]
        if len(series) > 1:
            left = margin + index * (_WIDTH - margin) // len(series)
            shapes.append(f'<circle cx="{left}" cy="18" r="4.5" fill="{colour}"/>')
            shapes.append(svg_text(left + 10, 22, name, "start"))
        for row, group in enumerate(plot.groups.values()):
            if estimate := group.get(name):
                y = _TOP + row * band + _GAP / 2 + (index + 0.5) * _LINE
                shapes.append(
                    f"<g><title>{escape(name)}: {' '.join(cell_text(estimate))}</title>"
                    f'<path d="M{x(estimate.low)} {y}H{x(estimate.high)}" stroke="{colour}" '
                    f'stroke-width="2"/><circle cx="{x(estimate.value)}" cy="{y}" r="4.5" '
                    f'fill="{colour}"/></g>'
                )
    return svg(plot.title, _WIDTH, bottom + 50, shapes)


def svg(title: str, width: int, height: int, shapes: list[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="{escape(title)}" font-family="system-ui, sans-serif" font-size="13" '
        f'fill="currentColor">{"".join(shapes)}</svg>'
    )


def svg_text(x: float, y: float, content: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(content)}</text>'


# A line plot, as SVG for a page or for a file of its own.

_CURVES_WIDTH, _LEFT, _CURVES_RIGHT, _CURVES_TOP, _BOTTOM, _CURVES_LINE = 760, 64, 20, 14, 290, 20
_LETTER = 7  # pixels, for laying out the legend
_MOST_DOTS = 15
_COLOURS = COLOURS[::2] + COLOURS[1::2]  # the most distinct first
_DASHES = ("none", "7 3", "2 3")  # for when the colours run out

Scale = Callable[[float], float]


def render_curves(curves: Curves, *, standalone: bool = False) -> str:
    """A `standalone` plot has its title in it, and a white ground in case the page is dark."""
    points = [point for series in curves.series for point in series.points]
    ends = [end for series in curves.series for span in series.ranges for end in span]
    x_ticks, y_ticks = _ticks([x for x, _ in points]), _ticks([y for _, y in points] + ends)
    top = _CURVES_TOP + 30 * standalone
    x, y = _scale(x_ticks, _LEFT, _CURVES_WIDTH - _CURVES_RIGHT), _scale(y_ticks, _BOTTOM, top)

    shapes = [
        svg_text((_LEFT + _CURVES_WIDTH - _CURVES_RIGHT) / 2, _BOTTOM + 40, curves.x_axis, "middle")
    ]
    label = svg_text(-(top + _BOTTOM) / 2, 16, curves.y_axis, "middle")
    shapes.append(f'<g transform="rotate(-90)">{label}</g>')
    for tick in x_ticks:
        shapes.append(f'<path d="M{x(tick)} {top}V{_BOTTOM}" stroke="#8883"/>')
        shapes.append(svg_text(x(tick), _BOTTOM + 18, f"{tick:,g}", "middle"))
    for tick in y_ticks:
        shapes.append(
            f'<path d="M{_LEFT} {y(tick)}H{_CURVES_WIDTH - _CURVES_RIGHT}" stroke="#8883"/>'
        )
        shapes.append(svg_text(_LEFT - 8, y(tick) + 4, f"{tick:,g}", "end"))
    shapes += [_line(each, 'stroke="#8887"', x, y) for each in curves.series if each.muted]
    left, row = _LEFT, _BOTTOM + 66
    for index, series in enumerate(each for each in curves.series if not each.muted):
        turn, colour = divmod(index, len(_COLOURS))
        dashes = _DASHES[turn % len(_DASHES)]
        stroke = f'stroke="{_COLOURS[colour]}" stroke-width="2" stroke-dasharray="{dashes}"'
        width = 44 + _LETTER * len(series.name)
        if left > _LEFT and left + width > _CURVES_WIDTH:
            left, row = _LEFT, row + _CURVES_LINE
        shapes.append(_line(series, stroke, x, y))
        shapes.append(f'<path d="M{left} {row - 4}h20" {stroke}/>')
        shapes.append(svg_text(left + 26, row, series.name, "start"))
        left += width
    if standalone:
        title = f'<g font-weight="600">{svg_text(_LEFT, 24, curves.title, "start")}</g>'
        ground = '<rect width="100%" height="100%" fill="#fff"/>'
        shapes = [ground, '<g fill="#000">', title, *shapes, "</g>"]
    return svg(curves.title, _CURVES_WIDTH, row + 12, shapes)


def _line(series: Series, stroke: str, x: Scale, y: Scale) -> str:
    places = [(x(across), y(up)) for across, up in series.points]
    shapes = [f'<polyline points="{" ".join(f"{a},{b}" for a, b in places)}"/>']
    for (across, _), (low, high) in zip(places, series.ranges, strict=False):
        shapes.append(f'<path d="M{across} {y(low)}V{y(high)}" stroke-width="6" opacity=".3"/>')
    if len(places) <= _MOST_DOTS and not series.muted:
        shapes += [f'<circle cx="{a}" cy="{b}" r="1.5" stroke-width="4"/>' for a, b in places]
    return f'<g fill="none" {stroke}><title>{escape(series.name)}</title>{"".join(shapes)}</g>'


def _ticks(values: Sequence[float]) -> list[float]:
    """About six round numbers that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    if math.isclose(low, high):
        low, high = low - 1, high + 1
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= (high - low) / 6)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [round(step * number, 12) for number in range(first, last + 1)]


def _scale(ticks: Sequence[float], start: float, end: float) -> Scale:
    per_unit = (end - start) / (ticks[-1] - ticks[0])
    return lambda value: round(start + per_unit * (value - ticks[0]), 1)
