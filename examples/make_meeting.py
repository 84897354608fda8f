"""Make meeting.opus, its true turns (meeting.rttm) and its subtitles (meeting.srt).

    pip install piper-tts && python examples/make_meeting.py

The three voices are synthetic. Piper varies its delivery, so each run gives a new take.
"""

from pathlib import Path

import av
import numpy as np
import pysubs2
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

import whowhen.models.runtime  # noqa: F401  turns ONNX Runtime's telemetry off, so it comes first

# isort: split
from piper import PiperVoice, SynthesisConfig

Samples = NDArray[np.float32]

RATE = 22050  # Hz, that of all three voices
VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
# Seconds since the last voice stopped (negative: cutting in), the voice, and its words.
DIALOGUE = [
    (0.8, "ljspeech", "Right, let's begin. The garden opens in three weeks, and we still have "
                      "no water on the north side. Where are we with the pipe?"),
    (0.5, "john", "The trench is dug, and the pipe came on Monday. The trouble is the old wall. "
                  "Its footing goes much deeper than the drawings show."),
    (0.3, "cori", "How much deeper?"),
    (0.4, "john", "About a metre. We can drill through it, or go round by the gate."),
    (-0.3, "cori", "Please don't drill. That wall is two hundred years old, and the pear trees "
                   "are tied to it. If it cracks, we lose the best thing we have."),
    (0.6, "ljspeech", "Then we go round. What does that add to the bill?"),
    (0.7, "john", "Twenty metres of pipe and one more day of digging. I could do it on "
                  "Saturday, if somebody lends me a wheelbarrow."),
    (0.2, "cori", "You can have mine."),
    (0.9, "ljspeech", "Good, that's settled. Next, the plots. We have thirty beds and forty "
                      "two people on the list, so somebody is going to be disappointed."),
    (0.4, "cori", "Not necessarily. I rang most of them last week, and the beginners would be "
                  "quite happy with half a bed. If we split twelve, everyone gets a place."),
    (-0.4, "john", "That means more paths, though, and I have hardly any gravel left."),
    (0.3, "cori", "Wood chips would do. The park gives them away every spring."),
    (0.5, "john", "Fair enough. I'll ask for a load."),
    (0.8, "ljspeech", "Lovely. I will write to everyone tonight, and we'll meet again on "
                      "Thursday, in the shed if it rains. Thank you both."),
]  # fmt: skip
SENTENCE_PAUSE = 0.22  # seconds
SPEECH_LEVEL = 0.07  # root mean square, of full scale
NOISE_LEVEL = 0.0005  # a quiet room, 43 dB below the speech
BIT_RATE = 24_000


def load_voice(path: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", path + end) for end in ("", ".json"))
    return PiperVoice.load(model, config)


def speak(voice: PiperVoice, text: str) -> Samples:
    """One turn, with no silence at either end, so that its bounds are the true ones."""
    pieces = []
    for sentence in voice.synthesize(text, SynthesisConfig(length_scale=1.05)):
        samples = sentence.audio_float_array
        audible = np.flatnonzero(np.abs(samples) > 0.02)
        pieces += [samples[audible[0] : audible[-1]], np.zeros(int(SENTENCE_PAUSE * RATE))]
    turn = np.concatenate(pieces[:-1])
    return (turn * SPEECH_LEVEL / turn.std()).astype(np.float32)


def write_opus(samples: Samples, path: Path) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libopus", rate=48000, layout="mono")
        stream.codec_context.bit_rate = BIT_RATE
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])


def main() -> None:
    voices = {name: load_voice(path) for name, path in VOICES.items()}
    turns, end = [], 0
    for gap, name, text in DIALOGUE:
        start, samples = end + int(gap * RATE), speak(voices[name], text)
        end = start + len(samples)
        turns.append((start, samples, name, text))

    mix = np.random.default_rng(0).normal(0, NOISE_LEVEL, end + RATE).astype(np.float32)
    rttm, subtitles = "", pysubs2.SSAFile()
    for start, samples, name, text in turns:
        mix[start : start + len(samples)] += samples
        onset, length = start / RATE, len(samples) / RATE
        rttm += f"SPEAKER meeting 1 {onset:.3f} {length:.3f} <NA> <NA> {name} <NA> <NA>\n"
        subtitles.append(
            pysubs2.SSAEvent(round(1000 * onset), round(1000 * (onset + length)), text)
        )

    stem = Path(__file__).with_name("meeting")
    write_opus(mix, stem.with_suffix(".opus"))
    stem.with_suffix(".rttm").write_text(rttm)
    subtitles.save(str(stem.with_suffix(".srt")))


if __name__ == "__main__":
    main()
