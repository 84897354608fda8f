"""Ajmera and Wooters's (2003) merge test, which needs no penalty term."""

from dataclasses import dataclass

from whowhen.frames import Floats
from whowhen.kernels.tiles import Tiles, joined
from whowhen.models.gmm import Gmm, pooled, refined, statistics

_EM_STEPS = 3  # each further one favours the merged model


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model, the frames it was trained on, and their log-likelihood under it."""

    gmm: Gmm
    frames: Tiles
    log_likelihood: float

    @classmethod
    def of(cls, gmm: Gmm, frames: Tiles) -> "Fitted":
        return cls(gmm, frames, statistics(gmm, frames).log_likelihood)


def merge_score(first: Fitted, second: Fitted, floor: Floats) -> tuple[float, Gmm]:
    """ΔBIC, positive if one model explains both sets of frames better than two; and that model.

    It has as many Gaussians as the two together, so the penalties of BIC cancel.
    """
    frames = joined(first.frames, second.frames)
    start = pooled([first.gmm, second.gmm], [len(first.frames), len(second.frames)])
    both = Fitted.of(refined(start, frames, floor, _EM_STEPS), frames)
    return both.log_likelihood - first.log_likelihood - second.log_likelihood, both.gmm
