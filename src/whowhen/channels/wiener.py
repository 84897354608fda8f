"""The Aurora 2 Wiener filter (Adami et al., 2002), as the ICSI engine uses it on each channel."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whowhen.audio.stream import Audio, chunks
from whowhen.features.spectrum import spectrum
from whowhen.frames import RATE, Floats

_SIZE = 512
_STEP = _SIZE // 2
_WINDOW = np.sin(np.pi * (np.arange(_SIZE) + 0.5) / _SIZE).astype(np.float32)  # squares add to 1
_CHUNK = 20 * RATE  # samples that share a noise estimate
_QUIET_PERCENTILE = 15  # of frames, taken as noise in place of a speech detector's verdict
_LEAST_GAIN = 0.01  # in power
_IN_TIME = 0.6 ** np.arange(8.0)  # one pole, to be advanced by a frame
_IN_FREQUENCY = np.hanning(23)[1:-1]
_MARGIN = (len(_IN_TIME) + 1) * _STEP


def denoised(audio: Audio) -> Audio:
    """Every channel with its steady noise turned down."""

    def blocks() -> Iterator[Floats]:
        for chunk in chunks(audio, _CHUNK, before=_MARGIN, after=_MARGIN):
            yield np.stack([_filtered(row)[_MARGIN:][: chunk.length] for row in chunk.samples])

    return replace(audio, blocks=blocks)


def _filtered(samples: Floats) -> Floats:
    from scipy.fft import irfft

    spectra = spectrum(samples, _WINDOW, size=_SIZE, hop=_STEP)
    spectra *= np.sqrt(_gains(np.square(np.abs(spectra)) + 1e-30))
    frames = irfft(spectra, overwrite_x=True) * _WINDOW
    halves: Floats = frames[:, :_STEP]
    halves[1:] += frames[:-1, _STEP:]
    return halves.ravel()


def _gains(power: Floats) -> Floats:
    from scipy.ndimage import convolve1d

    energy = power.sum(axis=1)
    inner = slice(_MARGIN // _STEP - 1, 1 - _MARGIN // _STEP or None)
    quiet = energy[inner] <= np.percentile(energy[inner], _QUIET_PERCENTILE)
    noise = np.exp(np.log(power[inner][quiet]).mean(axis=0))
    ratio = 10 * (np.log10(energy) - np.log10(noise.sum()))
    excess = np.clip(3.125 - 0.09375 * ratio, 1.25, 3.125)  # subtract more where speech is faint
    gains: Floats = np.maximum(1 - excess[:, None] * np.minimum(noise, power) / power, _LEAST_GAIN)
    gains = convolve1d(gains, _IN_TIME / _IN_TIME.sum(), axis=0, origin=1 - len(_IN_TIME) // 2)
    return np.asarray(convolve1d(gains, _IN_FREQUENCY / _IN_FREQUENCY.sum(), axis=1))
