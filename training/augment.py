"""Waveform augmentation: speed, rooms, microphones, noise, music, telephones, clipping, low rates.

Filters act on the spectrum of a whole crop, so a room's tail wraps round to the crop's start,
where it stands in for the echo of earlier speech. The networks ignore level by construction.
"""

from collections.abc import Sequence

import numpy as np
from scipy.fft import irfft, rfft

from benchmarks.compression import stored
from training.corpus import Clip, crop, unit
from whowhen.audio.decode import open_audio
from whowhen.audio.resample import Resampler
from whowhen.frames import RATE, Floats

BANK_SIZE = 1500  # filters of each kind
LOW_RATES = 8000, 11025, 12000
MP3_FORMS = (8000, 8000), (8000, 16_000), (16_000, 16_000), (16_000, 24_000), (22_050, 32_000)


class Augmenter:
    """Puts crops of `length` samples into random surroundings."""

    def __init__(self, clips: Sequence[Clip], length: int, rng: np.random.Generator) -> None:
        self.length = length
        self.hertz = np.fft.rfftfreq(length, 1 / RATE).astype(np.float32)
        self.music = [clip for clip in clips if clip.kind == "music"]
        self.noise = [c for c in clips if c.kind == "noise" and "voices" not in c.note]
        self.speech = [clip for clip in clips if clip.kind == "speech" and not clip.held_out]
        measured = [clip.samples.astype(np.float32) for clip in clips if clip.kind == "rir"]
        rooms = [response[np.abs(response).argmax() :] for response in measured]
        rooms += [self._room(rng) for _ in range(BANK_SIZE)]
        self.rooms = [rfft(room.astype(np.float32), length) for room in rooms]
        self.colours = [self._colour(rng) for _ in range(BANK_SIZE)]
        self.telephones = [
            self._band(rng.uniform(100, 400), rng.uniform(3200, 3900), 12, 3950) for _ in range(50)
        ]
        self.hiss = rng.standard_normal(60 * RATE, dtype=np.float32)

    def _room(self, rng: np.random.Generator) -> Floats:
        """A direct path, then reflections that thicken and decay, the treble sooner."""
        time = np.arange(RATE * 3 // 4) / RATE
        reverberation = rng.uniform(0.15, 0.8)
        density = np.clip((time / rng.uniform(0.02, 0.06)) ** 2, 0.02, 1) * (time > 0.001)
        tail = (
            rng.standard_normal(len(time))
            * (rng.random(len(time)) < density)
            / density.clip(0.02) ** 0.5
        )
        if rng.random() < 0.5:
            tail = np.abs(tail) - np.abs(tail).mean() * rng.uniform(0.9, 1)  # walls keep the sign
        dull = np.convolve(tail, np.hanning(7) / 3, "same")
        decay = 10 ** (-3 * time / reverberation)
        response = dull * decay + (tail - dull) * decay ** rng.uniform(1, 1.8)
        response *= 10 ** (rng.uniform(-10, 9) / 20) / np.linalg.norm(response)
        response[0] = 1
        room: Floats = response
        return room

    def _band(self, low: float, high: float, order: int, cut: float = RATE) -> Floats:
        hertz = self.hertz.astype(float) + 1
        gain = ((1 + (low / hertz) ** order) * (1 + (hertz / high) ** (2 * order))) ** -0.5
        band: Floats = (gain * (hertz < cut)).astype(np.float32)
        return band

    def _colour(self, rng: np.random.Generator) -> Floats:
        """A smooth random frequency response, as of another microphone."""
        place = np.log1p(self.hertz / 700) / np.log1p(8000 / 700)
        decibels = sum(rng.normal(0, 4 / k) * np.cos(np.pi * k * place) for k in range(1, 9))
        gain = 10 ** (decibels * rng.uniform(0.2, 1.3) / 20)
        if rng.random() < 0.3:
            gain = gain * self._band(rng.uniform(30, 200), rng.uniform(4500, 8000), 6)
        colour: Floats = gain.astype(np.float32)
        return colour

    def background(self, rng: np.random.Generator, *, voices: float) -> Floats:
        """Noise or music at unit level, or with chance `voices` distant talkers."""
        if rng.random() < voices:
            return unit(np.sum([crop(self.speech, self.length, rng) for _ in range(3)], axis=0))
        choice = rng.random()
        if choice < 0.75:
            sounds = self.music if choice < 0.35 else self.noise
            return crop([sounds[rng.integers(len(sounds))]], self.length, rng)
        start = rng.integers(len(self.hiss) - self.length)
        tilt = (1 + self.hertz / np.float32(rng.uniform(50, 1000))) ** np.float32(
            -rng.uniform(0, 1.5)
        )
        return unit(irfft(rfft(self.hiss[start : start + self.length]) * tilt))

    def heard(self, speech: Floats, background: Floats, rng: np.random.Generator) -> Floats:
        """The mixture as some device records it. `speech` is resampled to fit `length`."""
        voice = np.zeros(len(self.hertz), np.complex64)
        original = rfft(speech)[: len(voice)]
        voice[: len(original)] = original
        if rng.random() < 0.45:
            level = np.linalg.norm(voice)
            voice *= self.rooms[rng.integers(len(self.rooms))]
            voice *= level / (np.linalg.norm(voice) + 1e-9)
        mixture = (voice + rfft(background)) * self.colours[rng.integers(BANK_SIZE)]
        start = rng.integers(len(self.hiss) - self.length)
        hiss = self.hiss[start : start + self.length] * np.float32(10 ** -rng.uniform(1.6, 4))
        if called := rng.random() < 0.17:
            mixture *= self.telephones[rng.integers(len(self.telephones))]
            hiss = hiss * np.float32(rng.choice([0.1, 1]))
        samples = unit(irfft(mixture)) + hiss
        if rng.random() < 0.04:
            limit = rng.uniform(1, 3)
            samples = samples.clip(-limit, limit)
        if called:
            return self._stored_at(samples, 8000) if rng.random() < 0.6 else samples
        if (choice := rng.random()) < 0.12:
            return self._stored_at(samples, int(rng.choice(LOW_RATES)))
        if choice < 0.22:
            return self._as_mp3(samples, rng)
        if choice < 0.32:  # as other codecs do at low bit rates
            return irfft(rfft(samples) * (self.hertz < rng.uniform(3400, 7600)))
        return samples

    def _as_mp3(self, samples: Floats, rng: np.random.Generator) -> Floats:
        """At a bit rate so low that the spectrum has holes."""
        rate, bits = MP3_FORMS[rng.integers(len(MP3_FORMS))]
        mp3 = stored(samples[None], "mp3", "libmp3lame", rate, bits)
        return np.resize(np.hstack(list(open_audio(mp3).blocks())), self.length)

    def _stored_at(self, samples: Floats, rate: int) -> Floats:
        """Through the product's resampler, which leaves a faint mirror image above the band."""
        low = irfft(rfft(samples), self.length * rate // RATE)
        resampler = Resampler(rate)
        return np.resize(np.hstack([resampler.feed(low), resampler.flush()]), self.length)
