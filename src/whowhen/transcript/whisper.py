"""The JSON of Whisper, faster-whisper, WhisperX and whisper.cpp.

Each has segments with a text, and may list their words or tokens with times. A segment's text
decides what was said and where the spaces are; the words only lend it their times.
"""

import math
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from whowhen.errors import InputError
from whowhen.formats.fields import seconds
from whowhen.formats.json import each, member, parse_document
from whowhen.formats.prose import running_text, spaced_by_script
from whowhen.transcript.tokens import Token, as_words, place_untimed, spread, tokenised

_LISTS = ("transcription", "segments", "word_segments", "words")  # in order of preference
_CONTROL_TOKEN = re.compile(r"\[_\w+\]|<\|.*\|>")  # such as whisper.cpp's [_BEG_] and [_TT_150]


def parse(text: str) -> list[Token]:
    """The words, and whole the segments that list none."""
    document = parse_document(text)
    if isinstance(document, list):
        document = {"segments": document}
    present = [key for key in _LISTS if isinstance(document, dict) and key in document]
    if not present:
        raise InputError(
            'no "segments" or "words" with times: not the JSON of Whisper, faster-whisper, '
            "WhisperX or whisper.cpp"
        )
    key = next((key for key in present if document[key]), present[0])
    tokens = [token for segment in each(document, key, _segment) for token in segment]
    if key == "transcription":
        _rejoin_cut_words(document[key] or (), tokens)
    elif document.get("words"):
        # OpenAI's service lists the words beside the text, without their punctuation.
        if key == "words" and (whole := member(document, "text", str, "")):
            return timed_text(whole, tokens)
        if key == "segments" and not any(segment.get("words") for segment in document[key]):
            return timed_text(running_text(as_words(tokens)), each(document, "words", _word))
    return tokens


def timed_text(text: str, words: Sequence[Token]) -> list[Token]:
    """The text as tokens, with the times of the words that can be found in it."""
    words = [word for word in words if word.text.strip()]
    tokens, place = [], 0
    text = text.strip()
    for word in words:
        piece = word.text.strip()
        found = text.find(piece, place)
        if found < 0 or text[place:found].strip():
            return _aligned(text, words)
        tokens.append(Token(piece, word.start, word.end, found > place if place else None))
        place = found + len(piece)
    return tokens if place == len(text) else _aligned(text, words)


def _aligned(text: str, words: Sequence[Token]) -> list[Token]:
    """For a text that is not just its words: edited, or with words that were left out."""
    tokens, timed = tokenised(text), []
    for word in words:
        pieces = tokenised(word.text)
        if word.start is not None and word.end is not None:
            spread(pieces, word.start, word.end)
        timed += pieces
    said, heard = ([re.sub(r"\W", "", t.text.casefold()) for t in side] for side in (tokens, timed))
    for ours, theirs, length in SequenceMatcher(None, said, heard).get_matching_blocks():
        for step in range(length):
            token, source = tokens[ours + step], timed[theirs + step]
            token.start, token.end = source.start, source.end
    return tokens


def _segment(entry: dict[str, Any]) -> list[Token]:
    whole = _word(entry)
    words = each(entry, "words", _word) or _words_of_tokens(entry)
    if any(word.start is not None or word.end is not None for word in words) or not whole.text:
        if whole.text.strip():
            words = timed_text(whole.text, words)
        tokens = [Token(w.text.strip(), w.start, w.end, w.space) for w in words if w.text.strip()]
        place_untimed(tokens, whole.start, whole.end)
        return tokens
    text = " ".join(filter(None, map(str.strip, whole.text.split("\n"))))
    return [Token(text, whole.start, whole.end)] if text else []


def _word(entry: dict[str, Any]) -> Token:
    text = member(
        entry, "word" if "word" in entry else "text", str, "" if "words" in entry else ...
    )
    if "offsets" in entry:  # whisper.cpp counts milliseconds
        offsets = member(entry, "offsets", dict)
        return Token(text, _time(offsets, "from", 1000), _time(offsets, "to", 1000))
    return Token(text, _time(entry, "start"), _time(entry, "end"))


def _time(entry: dict[str, Any], key: str, per_second: int = 1) -> float | None:
    value = entry.get(key)
    if isinstance(value, float) and math.isnan(value):  # WhisperX, for what it cannot align
        return None
    if isinstance(value, int | float):
        value = max(value, 0)
    return None if value is None else seconds(value, key) / per_second


def _words_of_tokens(segment: dict[str, Any]) -> list[Token]:
    """whisper.cpp's tokens joined into words. Whisper's own `tokens` are only numbers."""
    words: list[Token] = []
    for token in each(segment, "tokens", _word) if "offsets" in segment else ():
        if _CONTROL_TOKEN.fullmatch(token.text):
            continue
        if words and _continues(words[-1].text, token.text):
            words[-1].text += token.text
            # Punctuation is stamped with the pause that follows the word.
            if any(map(str.isalnum, token.text)):
                words[-1].end = token.end
        else:
            words.append(token)
    return words


def _continues(word: str, piece: str) -> bool:
    starts_word = piece[:1].isalnum() and not spaced_by_script(word, piece)
    return not (piece[:1].isspace() or starts_word)


def _rejoin_cut_words(segments: Sequence[dict[str, Any]], tokens: Sequence[Token]) -> None:
    """With `--max-len 1`, whisper.cpp makes a segment of each token: " gar", "den", "."."""
    texts = [text for segment in segments if (text := segment.get("text") or "").strip()]
    if len(texts) == len(tokens) and any(text[0] == " " for text in texts):
        for text, token in zip(texts, tokens, strict=True):
            if " " not in text:
                token.space = False
