"""A clip as it would sound elsewhere. People enrol at a desk, and are then heard anywhere."""

import numpy as np

from whowhen.audio.resample import Resampler
from whowhen.frames import RATE, Floats

_ECHO_SECONDS, _ECHO_DB = 0.5, 6.0  # until it has fallen by 60 dB; and above the direct sound
_FIRST_ECHO = RATE // 200  # samples
_ROOM_NOISE_DB, _LINE_NOISE_DB = -18.0, -28.0
_RUMBLE_HERTZ = 270.0  # above this, the noise falls by 6 dB an octave
_LINE_ORDER, _LINE_RATE = 12, 8000


def across_a_room(samples: Floats) -> Floats:
    seconds = np.arange(round(_ECHO_SECONDS * RATE)) / RATE
    response = np.random.default_rng(0).normal(size=len(seconds))
    response *= 10 ** (-3 * seconds / _ECHO_SECONDS)
    response[:_FIRST_ECHO] = 0
    response *= 10 ** (_ECHO_DB / 20) / np.linalg.norm(response)
    response[0] = 1
    size = _quick_size(len(samples) + len(response))
    spectrum = np.fft.rfft(samples, size) * np.fft.rfft(response, size)
    return _samples(_with_noise(spectrum, _ROOM_NOISE_DB), len(samples))


def on_the_telephone(samples: Floats, low: float = 300.0, high: float = 3400.0) -> Floats:
    """By way of 8 kHz, as calls arrive: the networks hear what resampling leaves above the band."""
    spectrum = _with_noise(np.fft.rfft(samples, _quick_size(len(samples))), _LINE_NOISE_DB)
    hertz = np.linspace(1, RATE / 2, len(spectrum))
    loss = (1 + (low / hertz) ** _LINE_ORDER) * (1 + (hertz / high) ** (2 * _LINE_ORDER))
    narrow = _samples(spectrum / np.sqrt(loss), len(samples))[:: RATE // _LINE_RATE]
    resampler = Resampler(_LINE_RATE)
    return np.concatenate([resampler.feed(narrow)[0], resampler.flush()[0]])


def _quick_size(length: int) -> int:
    return -(-length // RATE) * RATE


def _with_noise(spectrum: np.ndarray, decibels: float) -> np.ndarray:
    white = np.random.default_rng(1).normal(size=2 * len(spectrum)).view(complex)
    noise = white / np.hypot(1, np.linspace(0, RATE / 2, len(white)) / _RUMBLE_HERTZ)
    noise *= np.linalg.norm(spectrum) / np.linalg.norm(noise) * 10 ** (decibels / 20)
    return np.asarray(spectrum + noise)


def _samples(spectrum: np.ndarray, length: int) -> Floats:
    return np.fft.irfft(spectrum)[:length].astype(np.float32)
