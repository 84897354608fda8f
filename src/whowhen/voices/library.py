"""A voice library: a plain folder of `Ana.wav`, or `Ana/` with several clips."""

import io
import logging
import unicodedata
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from whowhen import __version__
from whowhen.audio.decode import open_audio
from whowhen.audio.folders import files_below, is_media
from whowhen.channels.mix import mono
from whowhen.clustering.voices import summed, unit
from whowhen.errors import InputError
from whowhen.formats import write_atomically
from whowhen.frames import RATE, Floats
from whowhen.models.rows import ROW_RATE
from whowhen.speech.evidence import Listener
from whowhen.speech.excerpts import excerpts_of
from whowhen.timeline import Diarization
from whowhen.voices.hearing import SPEECH, voiceprint
from whowhen.voices.matching import matches
from whowhen.voices.renditions import across_a_room, on_the_telephone
from whowhen.workers import in_parallel

LEAST_SECONDS = 1.0  # of speech in a clip
_CACHE = ".voiceprints.npz"
_RENDERED_ROWS = 30 * ROW_RATE


def same_name(name: str) -> str:
    """Equal for spellings that file systems may or may not tell apart."""
    return unicodedata.normalize("NFC", name).strip().casefold()


class Library:
    """The people of a folder. Their voiceprints are cached in it, and may be deleted at will."""

    def __init__(self, folder: Path, listener: Listener, threads: int = 1) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder of voices")
        self._folder, self._listener = folder, listener
        clips = [path.relative_to(folder) for path in files_below(folder) if is_media(path)]
        if not clips:
            raise InputError(f"{folder}: holds no audio; add some, such as Ana.wav")
        prints = self._voiceprints(clips, threads)
        people: dict[str, tuple[int, str]] = {}
        owners = []
        for clip in clips:
            name = unicodedata.normalize("NFC", clip.parts[0] if clip.parent.name else clip.stem)
            owners.append(people.setdefault(same_name(name), (len(people), name.strip()))[0])
        self.names = [name for _, name in people.values()]
        sums = summed(prints.reshape(len(clips), -1), np.arange(len(clips)), np.array(owners))
        self._prints = unit(sums.reshape(-1, *prints.shape[1:]))

    def recognise(self, voiceprints: Floats) -> dict[int, str]:
        """The names of those rows of unit `voiceprints` that have one."""
        return {row: self.names[index] for row, index in matches(voiceprints, self._prints).items()}

    def named(self, result: Diarization) -> Diarization:
        """Strangers keep their labels, unless a voice in the library is called so."""
        labels = list(result.voiceprints)
        found = self.recognise(np.array([result.voiceprints[label] for label in labels]))
        names = {labels[row]: name for row, name in found.items()}
        taken = {*self.names, *result.speakers}
        spare = (
            f"SPEAKER_{n:02d}" for n in range(2 * len(taken)) if f"SPEAKER_{n:02d}" not in taken
        )
        clashing = [
            label for label in result.speakers if label in self.names and label not in names
        ]
        return result.renamed(names | dict(zip(clashing, spare, strict=False)))

    def _voiceprints(self, clips: list[Path], threads: int) -> Floats:
        keys = [self._key(clip) for clip in clips]
        known: dict[str, Floats] = {}
        unreadable = OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile
        with suppress(*unreadable), np.load(self._folder / _CACHE) as cache:
            known = dict(zip(cache["keys"].tolist(), cache["renditions"], strict=True))
        stale = known.keys() != set(keys)
        new = {key: clip for key, clip in zip(keys, clips, strict=True) if key not in known}
        if new:
            logging.getLogger("whowhen").info("Learning %d clips in %s", len(new), self._folder)
        known |= dict(zip(new, in_parallel(self._hear, new.values(), threads), strict=True))
        prints = np.stack([known[key] for key in keys])
        if stale:
            content = io.BytesIO()
            np.savez(content, keys=np.array(keys), renditions=prints)
            with suppress(InputError):  # a read-only library works too, only slower
                write_atomically(self._folder / _CACHE, content.getvalue())
        return prints

    def _key(self, clip: Path) -> str:
        try:
            status = (self._folder / clip).stat()
        except OSError as error:
            raise InputError(f"{self._folder / clip}: {error.strerror}") from None
        models = "".join(sha256[:12] for sha256 in self._listener.models.values())
        return f"{__version__} {models} {status.st_size} {status.st_mtime_ns} {clip.as_posix()}"

    def _hear(self, clip: Path) -> Floats:
        """Two voiceprints: as recorded and across a room together, and on the telephone."""
        audio = mono(open_audio(self._folder / clip))
        evidence = self._listener(audio)
        spoken = np.flatnonzero(evidence.speech > SPEECH)
        if len(spoken) < LEAST_SECONDS * ROW_RATE:
            raise InputError(f"{self._folder / clip}: a voice needs a second of speech or more")
        rows = np.arange(spoken[0], spoken[-1] + 1)
        if len(rows) > _RENDERED_ROWS:
            rows = spoken[:_RENDERED_ROWS]
        [(_, samples)] = excerpts_of(audio, [rows])
        heard = np.flatnonzero(evidence.speech[rows] > SPEECH)
        distant, called = (
            voiceprint(self._listener, self._listener(open_audio(sound, rate=RATE)), heard)
            for sound in (across_a_room(samples), on_the_telephone(samples))
        )
        near = voiceprint(self._listener, evidence, spoken)
        return unit(np.stack([near + distant, called])) * np.float32(len(spoken))
