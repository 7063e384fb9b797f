"""A plot of rates with their intervals, as SVG."""

import math
from html import escape

from evenhand.report.content import Plot, cell_text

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
