"""Text files that were joined, typed on a Mac, or damaged."""

import random
import unicodedata
from contextlib import suppress

import pytest

import whowhen
from whowhen import Diarization, InputError, Turn, Word
from whowhen.formats import load_uem, parse, render
from whowhen.formats.catalog import READABLE
from whowhen.transcript import parse_transcript

TALK = Diarization(
    (Turn(0.5, 4, "José"), Turn(3.5, 6, "Bo")),
    "talk",
    words=(Word("Hello, there.", 1, 2, "José"), Word("Yes", 5, 6, "Bo")),
)


@pytest.mark.parametrize("format", READABLE)
def test_a_name_is_one_speaker_however_its_accent_is_stored(format):
    turns = (Turn(0, 1, "José"), Turn(2, 3, unicodedata.normalize("NFD", "José")))
    (result,) = parse(render(Diarization(turns), format), f"talk.{format}").values()
    assert result.speakers == {"José": 2}


def test_files_with_byte_order_marks_can_be_joined(tmp_path):
    def joined(name, *lines):
        (tmp_path / name).write_bytes(b"".join(f"{line}\r\n".encode("utf-8-sig") for line in lines))
        return tmp_path / name

    assert load_uem(joined("all.uem", "a 1 0 5", "b 1 0 7")) == {"a": [(0, 5)], "b": [(0, 7)]}
    lines = [f"SPEAKER a 1 {start} 1 <NA> <NA> Bo <NA> <NA>" for start in (0, 2)]
    assert whowhen.load(joined("all.rttm", *lines)).speakers == {"Bo": 2}


@pytest.mark.parametrize(("of_turn", "of_word"), [("", None), ("\0", None), ("Bo", " ")])
def test_a_blank_name_is_refused(of_turn, of_word):
    result = Diarization((Turn(0, 1, of_turn),), words=(Word("Yes", 0, 1, of_word),))
    with pytest.raises(InputError, match=r"talk\.json: a name is blank"):
        parse(render(result, "json"), "talk.json")


@pytest.mark.parametrize("key", ["transcription", "segments", "word_segments", "words"])
def test_a_null_list_is_an_empty_transcript(key):
    assert parse_transcript(f'{{"{key}": null}}'.encode(), "talk.json") == ()


@pytest.mark.parametrize("format", [*READABLE, "srt", "vtt"])
def test_a_damaged_file_is_refused_or_gives_possible_times(format):
    rng, clean, accepted = random.Random(0), render(TALK, format), []
    for _ in range(200):
        place, source = rng.randrange(len(clean)), rng.randrange(len(clean))
        filling = rng.choice([b"", b"-", b'"', b"\n", b"nan", b"\xff", clean[source : source + 9]])
        damaged = clean[:place] + filling + clean[place + rng.randrange(6) :]
        with suppress(InputError):
            if format in READABLE:
                accepted += [t for r in parse(damaged, f"a.{format}").values() for t in r.turns]
            else:
                accepted += parse_transcript(damaged, f"a.{format}")
    assert accepted
    assert all(0 <= item.start <= item.end for item in accepted)
