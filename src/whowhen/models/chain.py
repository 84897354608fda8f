"""Forward-backward smoothing of who speaks, in array operations: nothing waits for a compiler."""

import numpy as np

from whowhen.frames import Floats

_STRETCH = 200  # rows that one lane of the computation is responsible for
_LEAD = 75  # rows before and after them; three seconds away, evidence has no more say


def smoothed(scores: Floats, switch: Floats, prior: Floats) -> Floats:
    """Each speaker's posterior, from log-likelihoods (rows, speakers).

    Before row t, with probability `switch[t]`, the speaker is drawn anew from `prior`.
    Overlapping stretches run side by side, so the Python loop is as short for an hour as for 20 s.
    """
    length, speakers = scores.shape
    lead, stretch = (0, length) if length <= _STRETCH + 2 * _LEAD else (_LEAD, _STRETCH)
    places = np.arange(stretch + 2 * lead)[:, None] + np.arange(0, length, stretch)
    padding = (lead, stretch + lead)
    fits = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30), dtype=np.float32)
    fits = np.pad(fits, (padding, (0, 0)), constant_values=1)[places]
    leave = np.pad(switch.astype(np.float32), padding, constant_values=1)[places, None]
    stay, prior = 1 - leave, prior.astype(np.float32)
    ones = np.ones((speakers, 1), np.float32)

    posteriors = np.empty_like(fits)
    belief = prior
    for step in range(lead + stretch):
        belief = (belief * stay[step] + leave[step] * prior) * fits[step]
        belief = np.divide(belief, belief @ ones, out=posteriors[step])
    ahead = np.ones_like(fits[0])
    for step in range(len(fits) - 1, lead, -1):
        ahead *= fits[step]
        ahead = ahead * (stay[step] / (ahead @ prior[:, None])) + leave[step]
        if step <= lead + stretch:
            posteriors[step - 1] *= ahead
    joined: Floats = posteriors[lead : lead + stretch].swapaxes(0, 1).reshape(-1, speakers)[:length]
    return joined / (joined @ ones)
