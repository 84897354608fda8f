"""Accuracy after the recordings have been stored with low bit rates or sample rates."""

import argparse
import io

import av
import numpy as np

import whowhen
from benchmarks.corpus import add_simulation_arguments, data, recordings_in, simulated
from benchmarks.measure import print_table
from whowhen.audio.decode import open_audio
from whowhen.frames import RATE, Floats
from whowhen.scoring import Score

# Container, codec, samples and bits per second.
STORAGE = {
    "MP3, 24 kbit/s": ("mp3", "libmp3lame", 16_000, 24_000),
    "AAC, 16 kbit/s": ("mp4", "aac", 16_000, 16_000),
    "Opus, 8 kbit/s": ("ogg", "libopus", 16_000, 8_000),
    "WAV, 11 kHz": ("wav", "pcm_s16le", 11_025, 0),
    "G.711, 8 kHz": ("wav", "pcm_mulaw", 8_000, 0),
}


def stored(samples: Floats, container: str, codec: str, rate: int, bits: int) -> bytes:
    file = io.BytesIO()
    frame = av.AudioFrame.from_ndarray(samples * (0.7 / np.abs(samples).max()), "fltp", "mono")
    frame.rate, frame.pts = RATE, 0
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, rate, layout="mono", bit_rate=bits)
        output.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_simulation_arguments(parser)
    parser.add_argument("--engine")
    arguments = parser.parse_args()
    diarizer = whowhen.Diarizer(arguments.engine)
    groups = simulated(arguments, ["meeting", "broadcast"]), recordings_in(data("audio/real"))
    rows = []
    for name, storage in STORAGE.items():
        cells = []
        for recordings in groups:
            total = Score()
            for recording in recordings:
                samples = np.hstack(list(open_audio(recording.audio).blocks()))[:1]
                result = diarizer.diarize(stored(samples, *storage))
                total += whowhen.score(recording.reference, result, uem=recording.uem)
            cells.append(f"{100 * total.der:.1f} / {100 * total.confusion / total.scored:.1f}")
        rows.append((name, *cells))
    print_table(("DER / confusion", "Simulated meetings and broadcasts", "Real clips"), rows)


if __name__ == "__main__":
    main()
