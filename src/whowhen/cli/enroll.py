"""`whowhen enroll`."""

from pathlib import Path


def enroll(
    name: str,
    audio: Path,
    /,
    *,
    voices: Path,
    result: Path | None = None,
    speaker: str | None = None,
) -> None:
    """Add a person's voice to a library, so that diarize --voices can name them.

    Prints the path of the new clip. Nothing is ever overwritten.

    Parameters
    ----------
    name
        What to call the person.
    audio
        A recording of that person alone, or the recording that --result is of.
    voices
        The library's folder, which is made if need be.
    result
        A diarization of the audio, in any format that can be read.
    speaker
        The person's label in that result.
    """
    import whowhen

    loaded = None if result is None else whowhen.load(result, audio.stem)
    print(whowhen.enroll(name, audio, voices=voices, result=loaded, speaker=speaker))
