"""SHoUT's speech detector (Huijbregts, 2008), which trains its models on the recording itself."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.ndimage import maximum_filter1d

from whowhen.features.analysis import Analysis
from whowhen.features.broadcast import audible, static_features
from whowhen.features.cepstra import with_deltas
from whowhen.frames import FRAME_RATE, Floats, Ints, Mask, mask_of, windows_of
from whowhen.job import Job
from whowhen.kernels.tiles import tiled
from whowhen.models.decoder import decode
from whowhen.models.gmm import Gmm, fit, grown, log_likelihoods, variance_floor
from whowhen.models.gmm_set import GmmSet
from whowhen.models.merge_test import Fitted, merge_score
from whowhen.speech import classes
from whowhen.workers import in_parallel

SILENCE, SOUND, SPEECH = range(3)
_SHORTEST = {SILENCE: 30, SOUND: 75, SPEECH: 75}  # frames
_BLOCK = 600 * FRAME_RATE
_LEAST_TO_TRAIN = 5 * FRAME_RATE  # of speech and of the rest; with less, the bootstrap stands
_REACH = FRAME_RATE  # beyond the bootstrap's speech: self-training can drift into other sounds
_PASSAGE = 3 * FRAME_RATE  # further than this from any trained speech, the bootstrap stands
_FRAMES_PER_GAUSSIAN = 50
_EM_STEPS = 3
_PIECE = FRAME_RATE
_SEED_SHARE = 1 / 6  # of the non-speech, added to each of its two classes in a round
# Gaussians of silence, sound and speech, round by round, up to the thesis's sizes.
_THREE_CLASSES = ((3, 10, 10), (4, 12, 14), (5, 14, 18), (6, 16, 22), (7, 18, 24))
_TWO_CLASSES = ((2, 6), (3, 8), (4, 10), (5, 12))


def find_speech(
    analysis: Analysis,
    job: Job,
    gmms: GmmSet,
    progress: Callable[[float], None] = lambda done: None,
) -> Mask:
    """Which frames are speech: the job's own regions if it has any, and only inside its UEM."""
    frames = len(analysis)
    allowed = np.ones(frames, bool) if job.uem is None else mask_of(job.uem, frames)
    if job.speech is not None:
        return allowed & mask_of(job.speech, frames)
    speech = np.zeros(frames, bool)
    blocks = np.array_split(np.flatnonzero(allowed), allowed.sum() // _BLOCK + 1)
    found = in_parallel(partial(_detect, analysis, gmms), blocks, job.threads)
    for done, (rows, mask) in enumerate(zip(blocks, found, strict=True), 1):
        speech[rows] = mask
        progress(done / len(blocks))
    return speech


def _detect(analysis: Analysis, gmms: GmmSet, rows: Ints) -> Mask:
    static = static_features(analysis.mel[rows])
    speech: Mask = classes.classify(static, gmms) == classes.SPEECH
    signal = audible(static)
    if min(speech.sum(), (signal & ~speech).sum()) >= _LEAST_TO_TRAIN:
        trainer = _Trainer(static[signal], analysis.crossings[rows[signal]])
        near = maximum_filter1d(speech, 2 * _REACH + 1)
        trained = np.zeros_like(speech)
        trained[signal] = trainer.run(speech[signal]) & near[signal]
        # Beside louder or cleaner speech, a whole passage from another place can pass for sound.
        speech = np.where(signal & maximum_filter1d(trained, 2 * _PASSAGE + 1), trained, speech)
    return speech


class _Trainer:
    def __init__(self, static: Floats, crossings: Floats) -> None:
        self.energy, self.crossings = static[:, 0], crossings
        self.features = with_deltas(np.column_stack([static[:, 1:], crossings]))
        self.tiles, self.floor = tiled(self.features), variance_floor(self.features)
        self.models: dict[int, Gmm] = {}

    def run(self, bootstrap: Mask) -> Mask:
        labels = self._three_classes(bootstrap)
        if not (labels == SPEECH).any() or self._sound_is_speech(labels):
            labels = self._two_classes(bootstrap)
        speech: Mask = labels == SPEECH
        return speech

    def _three_classes(self, bootstrap: Mask) -> Ints:
        self._train(SPEECH, bootstrap, 6)
        labels = np.where(bootstrap, SPEECH, SILENCE)
        for step in (1, 2, 3):
            quiet, noisy = self._seeds(~bootstrap & (labels != SPEECH), step * _SEED_SHARE)
            self._train(SILENCE, quiet, 2)
            self._train(SOUND, noisy, 2 * step)
            labels = self._decode()
        labels[bootstrap != (labels == SPEECH)] = -1
        for sizes in _THREE_CLASSES:
            for label, size in enumerate(sizes):
                self._train(label, labels == label, size)
            labels = self._decode()
        return labels

    def _two_classes(self, bootstrap: Mask) -> Ints:
        self.models = {}
        labels = np.where(bootstrap, SPEECH, SILENCE)
        for sizes in _TWO_CLASSES:
            for label, size in zip((SILENCE, SPEECH), sizes, strict=True):
                self._train(label, labels == label, size)
            labels = self._decode()
        return labels

    def _seeds(self, rest: Mask, share: float) -> tuple[Mask, Mask]:
        """The quietest pieces of non-speech, and those of the louder half that cross zero most."""
        pieces = [slice(*piece) for piece in windows_of(rest, _PIECE)]
        pieces.sort(key=lambda piece: self.energy[piece].mean())
        loud = sorted(pieces[len(pieces) // 2 :], key=lambda piece: -self.crossings[piece].mean())
        masks = np.zeros((2, len(rest)), bool)
        for mask, chosen in zip(masks, (pieces, loud), strict=True):
            for piece in chosen[: int(share * len(pieces)) + 1]:
                mask[piece] = True
        return masks[0], masks[1]

    def _sound_is_speech(self, labels: Ints) -> bool:
        if not (labels == SOUND).any():
            return False
        sound, speech = (
            Fitted.of(self.models[label], tiled(self.features, np.flatnonzero(labels == label)))
            for label in (SOUND, SPEECH)
        )
        return merge_score(sound, speech, self.floor)[0] > 0

    def _train(self, label: int, frames: Mask, gaussians: int) -> None:
        """A class that was given too few frames keeps the model it has, if any."""
        tiles = tiled(self.features, np.flatnonzero(frames))
        if gaussians := min(gaussians, len(tiles) // _FRAMES_PER_GAUSSIAN):
            if label in self.models:
                gmm = grown(self.models[label], tiles, gaussians, self.floor, _EM_STEPS)
            else:
                gmm = fit(tiles, gaussians, self.floor, _EM_STEPS)
            self.models[label] = gmm

    def _decode(self) -> Ints:
        scores = np.array([log_likelihoods(gmm, self.tiles) for gmm in self.models.values()])
        path = decode(scores, [_SHORTEST[label] for label in self.models])
        return np.array(list(self.models))[path]
