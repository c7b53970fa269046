"""Line charts as inline SVG."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from retrieval.metric import Doubles

LEFT, TOP, RIGHT, BOTTOM = 44, 10, 510, 300
COLOURS = ("#2563eb", "#d97706", "#059669", "#db2777", "#7c3aed", "#0891b2", "#84a10b", "#9a6b4f")


def line_chart(
    title: str, x_title: str, xs: Doubles, x_ticks: Sequence[float], top: float, lines: Mapping[str, Doubles]
) -> str:
    """A figure whose y axis runs from 0 to `top`. The first line stands out from the rest."""

    def across(x: float) -> float:
        return LEFT + (RIGHT - LEFT) * x / x_ticks[-1]

    def up(y: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * y / top

    shapes = [
        f'<path class="grid" d="M{LEFT} {up(y):.0f}H{RIGHT}"/>'
        f'<text x="{LEFT - 8}" y="{up(y) + 4:.0f}" text-anchor="end">{y:g}</text>'
        for y in np.linspace(0, top, 5)
    ]
    shapes += [f'<text x="{across(x):.0f}" y="{BOTTOM + 18}">{x:g}</text>' for x in x_ticks]
    shapes.append(f'<text x="{(LEFT + RIGHT) // 2}" y="{BOTTOM + 38}">{escape(x_title)}</text>')
    legend = []
    for number, (name, ys) in enumerate(lines.items()):
        points = " ".join(f"{across(x):.1f},{up(y):.1f}" for x, y in zip(xs, ys, strict=True))
        shapes.append(
            f'<polyline points="{points}" {_stroke(number)}><title>{escape(name)}</title></polyline>'
        )
        sample = f'<svg width="22" height="8"><path d="M0 4H22" {_stroke(number)}/></svg>'
        legend.append(f"<li>{sample} {escape(name)}</li>")
    return (
        f"<figure><figcaption>{escape(title)}</figcaption>"
        f'<svg viewBox="0 0 {RIGHT + 10} {BOTTOM + 46}" role="img" aria-label="{escape(title)}">'
        f'{"".join(shapes)}</svg><ul class="legend">{"".join(legend)}</ul></figure>'
    )


def _stroke(number: int) -> str:
    if number == 0:
        return 'stroke="currentColor" stroke-width="3"'
    lap, colour = divmod(number - 1, len(COLOURS))
    return f'stroke="{COLOURS[colour]}" stroke-width="1.5" stroke-dasharray="5 {3 * lap}"'
