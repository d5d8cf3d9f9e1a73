"""The results as bars: how many times faster gnn is than the best peer, in fp32."""

from html import escape

from runs import Result
from tables import best_peer

ROW, LEFT, BARS, TOP = 26, 110, 330, 40


def chart(results: dict[str, Result]) -> str:
    bars = [
        (name, peer["ms"] / result["gnn"]["fp32"]["ms"], peer["peer"])
        for name, result in results.items()
        if name != "growth" and "ms" in result["gnn"]["fp32"] and (peer := best_peer(result))
    ]
    unit = BARS / max([1, *(ratio for _, ratio, _ in bars)])
    height = TOP + ROW * len(bars) + 24
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" '
            'font-family="sans-serif" font-size="13" fill="#1c2330">'
        ),
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="10" y="22" font-weight="bold">Times faster than the best peer, in fp32</text>',
    ]
    for i, (name, ratio, peer) in enumerate(bars):
        y = TOP + ROW * i
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 14}" text-anchor="end">{name}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{ratio * unit:.0f}" height="18" fill="#1f66c1"/>',
            (
                f'<text x="{LEFT + max(ratio, 1) * unit + 6:.0f}" y="{y + 14}">{ratio:.1f} × '
                f'<tspan fill="#5b6575">{escape(peer)}</tspan></text>'
            ),
        ]
    parts += [
        f'<path d="M{LEFT + unit:.0f} {TOP - 4}V{height - 22}" stroke="#c4510a"/>',
        f'<text x="{LEFT + unit:.0f}" y="{height - 8}" text-anchor="middle">the peer</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
