"""Which clusters have enough behind them to be somebody."""

import numpy as np

from whowhen.clustering.voices import Voices
from whowhen.frames import Mask

_LEAST_ROWS = 25  # a speaker needs a second alone
_SCRAP_SHARE = 0.01  # of all speech; under this, a speaker needs two seconds
_FAINT = 0.65  # of the usual strength of a voiceprint per row
_SURE_ROWS = 125  # a cluster of 5 s is somebody, however faint


def long_enough(voices: Voices) -> Mask:
    return _or_longest(voices, voices.lengths >= _LEAST_ROWS)


def credible(voices: Voices) -> Mask:
    """Scraps of overlap and noise also form clusters, but brief ones with faint voiceprints."""
    norms, lengths = np.linalg.norm(voices.sums, axis=1), voices.lengths
    least = np.clip(_SCRAP_SHARE * lengths.sum(), _LEAST_ROWS, 2 * _LEAST_ROWS)
    clear = norms * lengths.sum() >= _FAINT * norms.sum() * lengths
    return _or_longest(voices, (lengths >= least) & (clear | (lengths >= _SURE_ROWS)))


def _or_longest(voices: Voices, kept: Mask) -> Mask:
    kept[voices.lengths.argmax()] = True
    return kept
