"""NIST's Un-partitioned Evaluation Maps: `file channel start end`, the regions that count."""

from collections import defaultdict

from whowhen.errors import InputError
from whowhen.formats.fields import read_lines, span
from whowhen.timeline import Span


def parse(text: str) -> dict[str, list[Span]]:
    """The regions of each recording, sorted."""
    regions: dict[str, list[Span]] = defaultdict(list)

    def read(line: str) -> None:
        fields = line.split()
        if len(fields) != 4:
            raise InputError(
                f"a UEM line is `id channel start end`, 4 fields between spaces, not {len(fields)}"
            )
        regions[fields[0]].append(span(fields[2], fields[3]))

    read_lines(text, read)
    return {recording: sorted(spans) for recording, spans in regions.items()}
