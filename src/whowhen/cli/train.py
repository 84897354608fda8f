"""`whowhen train`."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from whowhen.errors import InputError, OptionError

if TYPE_CHECKING:
    from whowhen.formats.training_list import Example
    from whowhen.frames import Floats
    from whowhen.options import Progress

_log = logging.getLogger("whowhen")


def train(
    listing: Annotated[Path, Parameter(name="LIST")],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    components: int = 64,
) -> None:
    """Fit the GMMs of the uvigo engine to labelled audio.

    Use the result with: whowhen diarize --engine uvigo --set gmms=FILE. A model for which the list
    has too little audio is copied from the shipped set, with a warning.

    Parameters
    ----------
    listing
        A table with the columns path and label (speech, male, female, music or noise).
    output
        The file to write.
    components
        Gaussians in each model.
    """
    from whowhen.cli.display import progress_bar
    from whowhen.formats.training_list import read_training_list
    from whowhen.models.gmm_set import GENDERS, MOST_COMPONENTS, load_gmms, save_gmms
    from whowhen.models.gmm_training import FRAMES_PER_COMPONENT, train_gmms
    from whowhen.overwriting import refuse_overwriting

    if not 1 <= components <= MOST_COMPONENTS:
        raise OptionError(f"components must be from 1 to {MOST_COMPONENTS}, not {components}")
    if output.is_dir():
        raise OptionError(f"{output} is a folder: name the file to write")
    examples = read_training_list(listing)
    refuse_overwriting([output], [listing, *(example.path for example in examples)])
    if skipped := [example.path for example in examples if not example.label]:
        _log.warning("rows with no label are left out: %d, from %s on", len(skipped), skipped[0])
    with progress_bar() as progress:
        trained = train_gmms(_features(examples, progress), components)
    if not all(name in trained for name in GENDERS):  # two models must be alike to be compared
        trained = {name: gmm for name, gmm in trained.items() if name not in GENDERS}
    least = f"{FRAMES_PER_COMPONENT * components / 100:g} s"
    if not trained:
        raise InputError(f"{listing}: too little audio; a model needs {least} at the very least")
    shipped, _ = load_gmms()
    if kept := [name for name in shipped if name not in trained]:
        _log.warning("kept the shipped %s: each needs %s of audio", ", ".join(kept), least)
    save_gmms({**shipped, **trained}, output)
    _log.info("wrote %s, with new models for %s", output, ", ".join(trained))


def _features(
    examples: Sequence["Example"], progress: "Progress"
) -> Iterator[tuple[str, "Floats"]]:
    """Each labelled example's static features; a file is read once, however many parts it has."""
    from whowhen.audio.decode import open_audio
    from whowhen.channels.mix import mono
    from whowhen.features.broadcast import read_log_mel, static_features
    from whowhen.frames import to_frames

    parts = defaultdict(list)
    for example in examples:
        if example.label:
            parts[example.path].append((example.label, example.part))
    for done, (path, labelled) in enumerate(parts.items()):
        progress("reading", done / len(parts))
        audio = mono(open_audio(path))
        mel, duration = read_log_mel(audio)
        for warning in audio.warnings:
            _log.warning("%s: %s", path, warning)
        for label, part in labelled:
            start, end = part or (0, duration)
            if start > duration:
                raise InputError(f"{path}: a part starts at {start:g} s, after the audio's end")
            yield label, static_features(mel[to_frames(start) : to_frames(end)])
    progress("fitting", 1)
