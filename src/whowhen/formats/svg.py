"""The timeline as a picture: a lane for each speaker, with their talk time."""

from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import cycle

from whowhen.formats.fields import one_line, short_clock
from whowhen.formats.palette import COLOURS
from whowhen.timeline import Diarization, Turn

_WIDTH, _LEFT, _RIGHT, _TOP, _LANE, _AXIS = 960, 160, 850, 44, 26, 32  # pixels
_NAME_LETTERS = 20
_TICK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)  # seconds
_MOST_TICKS = 10


def render(result: Diarization) -> str:
    """On white, so that it reads the same in a dark notebook and in print."""
    talk = result.speakers
    total = sum(talk.values()) or 1.0
    length = max([result.duration or 1.0, *(turn.end for turn in result.turns)])
    scale = (_RIGHT - _LEFT) / length
    bottom = _TOP + _LANE * max(len(talk), 1)
    by_speaker: dict[str, list[Turn]] = defaultdict(list)
    for turn in sorted(result.turns, key=lambda turn: turn.start):
        by_speaker[turn.speaker].append(turn)

    title = escape(one_line(result.recording or "Who spoke when"))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + _AXIS}" '
        f'width="{_WIDTH}" height="{bottom + _AXIS}" role="img" font-size="13" fill="#1c2430" '
        'font-family="system-ui, sans-serif" style="max-width:100%;height:auto">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="16" y="26" font-size="15" font-weight="600">{title}</text>',
        *_axis(length, scale, bottom),
    ]
    for lane, ((name, seconds), colour) in enumerate(zip(talk.items(), cycle(COLOURS))):
        top = _TOP + lane * _LANE
        shown = name if len(name) <= _NAME_LETTERS else name[: _NAME_LETTERS - 1] + "\u2026"
        bars = (
            f"M{a:.1f} {top + 4}H{b:.1f}v18H{a:.1f}z" for a, b in _bars(by_speaker[name], scale)
        )
        share = seconds / total
        parts += [
            f"<g><title>{escape(one_line(name))}</title>",
            f'<path fill="{colour}" d="{"".join(bars)}"/>',
            f'<text x="16" y="{top + 17}">{escape(one_line(shown))}</text>',
            f'<text x="{_WIDTH - 16}" y="{top + 17}" text-anchor="end" fill="#5b6675">'
            f"{short_clock(seconds)} \u00b7 {share:.0%}</text></g>",
        ]
    if not talk:
        parts.append(f'<text x="16" y="{_TOP + 17}" fill="#5b6675">No speech</text>')
    return "\n".join([*parts, "</svg>\n"])


def _axis(length: float, scale: float, bottom: int) -> Iterator[str]:
    fitting = (step for step in _TICK_STEPS if length / step <= _MOST_TICKS)
    for time in range(0, int(length) + 1, next(fitting, int(length / _MOST_TICKS))):
        x = f"{_LEFT + time * scale:.1f}"
        yield f'<path d="M{x} {_TOP}V{bottom + 4}" stroke="#e3e7ed"/>'
        yield (
            f'<text x="{x}" y="{bottom + 19}" text-anchor="middle" font-size="11" fill="#5b6675">'
            f"{short_clock(time)}</text>"
        )


def _bars(turns: list[Turn], scale: float) -> list[list[float]]:
    """Left and right edges, wide enough to see, and joined where the gap is too small to see."""
    bars: list[list[float]] = []
    for turn in turns:
        left = _LEFT + turn.start * scale
        right = max(_LEFT + turn.end * scale, left + 0.4)
        if bars and left - bars[-1][1] < 0.1:
            bars[-1][1] = max(bars[-1][1], right)
        else:
            bars.append([left, right])
    return bars
