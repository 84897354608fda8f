"""From words with times, and turns, to words with speakers."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whowhen.formats.fields import clock
from whowhen.formats.prose import ends_sentence
from whowhen.scoring.intervals import TICKS_PER_SECOND, Integers, intervals_of
from whowhen.timeline import Diarization, Word
from whowhen.transcript.cues import is_cue, split_cues
from whowhen.transcript.floor import Floor
from whowhen.transcript.reading import Transcript, load_transcript
from whowhen.transcript.sentences import mend

# A word takes about this long to say, in seconds; one stamped twice as long holds a pause.
_WORD_SECONDS, _LETTER_SECONDS = 0.2, 0.06
_OVERHANG = 5.0  # seconds by which words may outlast the audio before that is worth a warning
_LITTLE_SPEECH = 0.25  # at one end of such a word, as a share of that at the other end


def with_words(result: Diarization, transcript: Transcript) -> Diarization:
    """The result with the transcript's words, in their order, each with its speaker.

    Words have no speaker only if the result has no turns.
    """
    words: Sequence[Word] = load_transcript(transcript, result.recording)
    _warn_of_mismatch(result, words)
    floor = Floor(result.turns)
    if not words or not len(floor.turns):
        return replace(result, words=tuple(replace(word, speaker=None) for word in words))
    words = split_cues(words, floor)
    speakers = floor.holders(_spoken_intervals(words, floor)).tolist()
    mend(words, speakers, floor)
    named = (
        Word(word.text, word.start, word.end, floor.names[speaker], word.space)
        for word, speaker in zip(words, speakers, strict=True)
    )
    return replace(result, words=tuple(named))


def _warn_of_mismatch(result: Diarization, words: Sequence[Word]) -> None:
    log, last = logging.getLogger("whowhen"), max((word.start for word in words), default=0.0)
    if result.turns and not words:
        log.warning("%s: the transcript has no words", result.recording)
    if result.duration is not None and last > result.duration + _OVERHANG:
        ends = clock(last), clock(result.duration)
        log.warning(
            "%s: the words go on until %s, but the audio ends at %s", result.recording, *ends
        )


def _spoken_intervals(words: Sequence[Word], floor: Floor) -> Integers:
    """When each word was said. Recognisers stretch a word over the pause before or after it."""
    intervals = intervals_of(words)
    letters = np.array([len(word.text) for word in words])
    likely = ((_WORD_SECONDS + _LETTER_SECONDS * letters) * TICKS_PER_SECOND).astype(np.int64)
    long = np.flatnonzero(intervals[:, 1] - intervals[:, 0] > 2 * likely).tolist()
    stretched = [number for number in long if not is_cue(words[number])]
    (starts, ends), length = intervals[stretched].T, likely[stretched]
    heads, tails = np.c_[starts, starts + length], np.c_[ends - length, ends]
    in_head, in_tail = floor.speech_in(heads), floor.speech_in(tails)

    # The pause lies between sentences: after a last word, and before a first one.
    is_last = np.array([ends_sentence(words[n].text) for n in stretched], bool)
    is_first = np.array([n > 0 and ends_sentence(words[n - 1].text) for n in stretched], bool)
    takes_tail = np.where(
        is_first == is_last,
        in_head < _LITTLE_SPEECH * in_tail,
        is_first & (in_tail >= _LITTLE_SPEECH * in_head),
    )
    intervals[stretched] = np.where(takes_tail[:, None], tails, heads)
    return intervals
