import io

import numpy as np
import pytest
from media import RATE, at_rate, babble, decoded, encode, located

from whowhen.audio.live import live_blocks
from whowhen.audio.resample import Resampler

SOUND = babble(6)


class Trickle:
    """A pipe that gives a few bytes at a time, and knows how many it has given."""

    def __init__(self, data, size=333):
        self.file, self.size = io.BytesIO(data), size

    def read(self, count):
        return self.file.read(min(count, self.size))


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_resampler_does_not_care_how_it_is_fed(rate):
    samples = at_rate(SOUND, rate)
    cuts = np.sort(np.random.default_rng(0).integers(len(samples), size=200))
    resampler = Resampler(rate)
    pieces = [resampler.feed(piece) for piece in np.split(samples, [0, 1, 2, *cuts])]
    joined = np.hstack([*pieces, resampler.flush()])
    np.testing.assert_allclose(joined, decoded(samples, rate=rate)[0], atol=1e-6)
    assert joined.shape == (1, len(SOUND))


def test_raw_pcm_split_inside_samples():
    data = (at_rate(SOUND, 48000) * 32768).astype("<i2").tobytes()
    samples = np.concatenate(list(live_blocks(Trickle(data), rate=48000)))
    np.testing.assert_allclose(samples, SOUND, atol=0.01)


@pytest.mark.parametrize(
    ("container", "codec", "options", "wait"),
    [
        ("wav", "pcm_s16le", None, 0.3),
        ("mp3", "libmp3lame", None, 0.3),
        ("adts", "aac", None, 0.3),
        ("mpegts", "aac", None, 0.8),
        ("ogg", "libopus", {"page_duration": "100000"}, 0.3),
        ("webm", "libopus", {"live": "1"}, 0.3),
    ],
)
def test_blocks_come_as_the_bytes_do(container, codec, options, wait):
    data = encode(np.stack([SOUND, -SOUND]), container, codec, 48000, options=options)
    pipe = Trickle(data)
    blocks, behind = [], []
    for block in live_blocks(pipe):
        behind.append(6 * pipe.file.tell() / len(data) - sum(map(len, blocks)) / RATE)
        blocks.append(block)
    assert behind[0] < 1.5
    assert max(behind[len(behind) // 2 :]) < wait
    lag, likeness = located(np.concatenate(blocks), SOUND, 4, 5)
    assert abs(lag) < 0.05
    assert likeness > 0.9


@pytest.mark.parametrize("rate", [None, RATE])
def test_an_interrupt_while_waiting_for_bytes_is_not_lost(rate):
    class Interrupted(Trickle):
        def read(self, count):
            if self.file.tell() > 100_000:
                raise KeyboardInterrupt
            return super().read(count)

    with pytest.raises(KeyboardInterrupt):
        list(live_blocks(Interrupted(encode(SOUND, "wav", "pcm_s16le")), rate=rate))
