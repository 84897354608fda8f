"""How much audio one recording may hold."""

from whowhen.errors import InputError

MOST_HOURS = 25  # a whole day, also the one on which clocks go back
MOST_CHANNELS = 64
RATES = range(1_000, 768_001)  # Hz


def check_length(name: str, seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise InputError(f"{name}: is longer than the limit of {MOST_HOURS} hours; split it")


def check_shape(name: str, channels: int, rate: int) -> None:
    if channels > MOST_CHANNELS:
        raise InputError(f"{name}: has {channels} channels; the limit is {MOST_CHANNELS}")
    if rate not in RATES:
        raise InputError(
            f"{name}: a sample rate of {rate} Hz is outside {RATES[0]} to {RATES[-1]} Hz"
        )
