"""Options as a person types them, on the command line or in a request, as the library's values."""

from collections.abc import Iterable

from whowhen.errors import OptionError
from whowhen.options import SpeakerCount, Speakers


def speaker_bounds(exact: int | None, fewest: int | None, most: int | None) -> Speakers:
    """From `speakers`, `min-speakers` and `max-speakers`."""
    is_ranged = (fewest, most) != (None, None)
    if is_ranged and exact is not None:
        raise OptionError("give either the number of speakers, or its minimum and maximum")
    speakers = (fewest, most) if is_ranged else exact
    SpeakerCount.of(speakers)  # refuses impossible ones before any work
    return speakers


def settings_from(pairs: Iterable[str]) -> dict[str, str]:
    """From `KEY=VALUE` texts."""
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise OptionError(f"a setting is written KEY=VALUE, not {pair!r}")
        settings[key.strip()] = value.strip()
    return settings


def channels_from(text: str) -> str | int:
    """A mode's name or a channel's number."""
    return int(text) if text.strip().isdecimal() else text.strip().lower()
