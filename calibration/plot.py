"""Draws the control test, with a panel for each kind of voice and a bar for each detector at each level."""

from calibration.records import LEVELS_LU, Judge
from calibration.summary import JUDGE_NAMES, KIND_NAMES, Results, loops_caught, tested_kinds

# From Okabe and Ito's palette, which suits colour-blind readers.
COLOURS: dict[Judge, str] = {"silero": "#e69f00", "whisper": "#56b4e9", "together": "#1b2a41"}
BAR_PX = 16
GROUP_PX = 62
PLOT_PX = 110
PANEL_WIDTH_PX = len(LEVELS_LU) * GROUP_PX + 32
PANEL_HEIGHT_PX = PLOT_PX + 76
HEADER_PX = 66
DARK_MODE = (
    '@media(prefers-color-scheme:dark){svg{fill:#ece9e4}[fill="#fff"]{fill:#1e1d23}'
    '[fill="#1b2a41"]{fill:#ece9e4}[stroke="#ddd"]{stroke:#36343d}}'
)

# For each group of bars, how many loops each judge flagged, and of how many.
Groups = dict[str, list[tuple[int, int]]]


def plot_svg(results: Results) -> str:
    """Returns a whole SVG document. None of the user's text is in it, so it can go into a page as it is."""
    panels: dict[str, Groups] = {
        KIND_NAMES[kind].capitalize(): {
            f"{lu} LU": [loops_caught(results, kind, lu, judge) for judge in COLOURS] for lu in LEVELS_LU
        }
        for kind in tested_kinds(results)
    }
    flagged = [sum(result.unmixed_flagged(judge) for result in results.values()) for judge in COLOURS]
    panels["Nothing added (should be 0)"] = {"flagged": [(count, len(results)) for count in flagged]}
    width, height = max(2, len(panels)) * PANEL_WIDTH_PX + 16, HEADER_PX + PANEL_HEIGHT_PX
    title = f"Loops, of {len(results)}, in which an added voice was caught, by its level"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img" '
        f'font-family="sans-serif" font-size="12" fill="#222"><title>{title}</title>',
        f"<style>{DARK_MODE}</style>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<text x="20" y="26" font-size="15" font-weight="bold">{title}</text>',
    ]
    for index, judge in enumerate(COLOURS):
        x = 20 + 90 * index
        parts.append(f'<rect x="{x}" y="39" width="12" height="12" fill="{COLOURS[judge]}"/>')
        parts.append(f'<text x="{x + 17}" y="49">{JUDGE_NAMES[judge]}</text>')
    for index, (name, groups) in enumerate(panels.items()):
        corner = f"{20 + index * PANEL_WIDTH_PX} {HEADER_PX}"
        parts.append(f'<g transform="translate({corner})">{_panel(name, groups)}</g>')
    return "\n".join([*parts, "</svg>\n"])


def _panel(name: str, groups: Groups) -> str:
    base, width = 36 + PLOT_PX, len(groups) * GROUP_PX
    parts = [
        f'<text y="14" font-size="13" font-weight="bold">{name}</text>',
        f'<path d="M0 {base - PLOT_PX}h{width}" stroke="#ddd"/><path d="M0 {base}h{width}" stroke="#888"/>',
    ]
    for group, (label, counts) in enumerate(groups.items()):
        middle = (group + 0.5) * GROUP_PX
        parts.append(f'<text x="{middle}" y="{base + 16}" text-anchor="middle">{label}</text>')
        for bar, (judge, (count, total)) in enumerate(zip(COLOURS, counts, strict=True)):
            x, tall = middle + (bar - len(counts) / 2) * BAR_PX, round(PLOT_PX * count / max(total, 1), 1)
            parts.append(
                f'<rect x="{x}" y="{base - tall:.1f}" width="{BAR_PX - 1}" height="{tall}" '
                f'fill="{COLOURS[judge]}"/><text x="{x + BAR_PX / 2}" y="{base - tall - 3:.1f}" '
                f'font-size="10" text-anchor="middle">{count}</text>'
            )
    return "".join(parts)
