"""The README's chart."""

import math
from html import escape

_LEFT, _ROW, _PER_DOUBLING = 230, 22, 70


def draw(speedups: dict[str, float]) -> str:
    """Bars on a logarithmic scale, which start from a speed-up of 1."""
    height = _ROW * (len(speedups) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" font-family="sans-serif" '
        'font-size="13"><rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="18" font-weight="bold">Times as fast as PaddlePaddle 3.3.1 (log scale)</text>',
    ]
    for number, (name, speedup) in enumerate(speedups.items(), 2):
        y, end = number * _ROW, _LEFT + round(math.log2(speedup) * _PER_DOUBLING)
        parts += [
            f'<text x="10" y="{y}">{escape(name)}</text>',
            f'<path d="M{_LEFT} {y - 5}H{end}" stroke="{"#2b6cb0" if speedup >= 1 else "#c53030"}" '
            'stroke-width="14"/>',
            f'<text x="{max(end, _LEFT) + 6}" y="{y}">{speedup:.1f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
