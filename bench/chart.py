"""Draws ratios as dots on a logarithmic axis, a row for each kernel."""

import math
from html import escape

# For each kernel, each tool's ratio.
Group = dict[str, dict[str, float]]

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 130, 730, 72, 16

# Okabe and Ito's colours, which colour-blind readers can tell apart. The shapes differ too.
MARKS = [
    '<circle r="5" fill="#0072B2"/>',
    '<circle r="4" fill="none" stroke="#56B4E9" stroke-width="2"/>',
    '<path d="M0-5 5 4H-5Z" fill="#E69F00"/>',
    '<path d="M-4-4H4V4H-4Z" fill="#009E73"/>',
    '<path d="M0-5 5 0 0 5-5 0Z" fill="#CC79A7"/>',
]


def label(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" {style}>{escape(words)}</text>'


def placed(mark: str, x: float, y: float) -> str:
    return f'<g transform="translate({x:.1f} {y})">{mark}</g>'


def svg(groups: dict[str, Group], axis: str) -> str:
    rows = [row for group in groups.values() for row in group.values()]
    powers = [0.0, *(math.log2(ratio) for row in rows for ratio in row.values())]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    marks = dict(zip(dict.fromkeys(tool for row in rows for tool in row), MARKS))
    height = TOP + ROW * (len(rows) + 2 * len(groups))

    def across(power: float) -> float:
        return LEFT + (RIGHT - LEFT) * (power - low) / (high - low)

    parts = [label((LEFT + RIGHT) / 2, 40, axis)]
    for place, (tool, mark) in enumerate(marks.items()):
        parts += [
            placed(mark, LEFT + 120 * place, 16),
            label(LEFT + 120 * place + 10, 16, tool, ""),
        ]
    for power in range(low, high + 1):
        colour = "#ddd" if power else "#444"
        parts.append(f'<path d="M{across(power):.1f} {TOP - 4}V{height - ROW}" stroke="{colour}"/>')
        parts.append(label(across(power), TOP - 14, f"{2**power:g}×"))
    y = TOP
    for title, group in groups.items():
        parts.append(label(8, y, title, 'font-weight="bold"'))
        for kernel, row in group.items():
            y += ROW
            parts.append(label(LEFT - 12, y, kernel, 'text-anchor="end"'))
            parts.append(f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#eee"/>')
            parts += [placed(marks[t], across(math.log2(row[t])), y) for t in reversed(row)]
        y += 2 * ROW
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            'font-family="sans-serif" font-size="12" fill="#222">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
