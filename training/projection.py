"""The voice networks' last layers, fitted in closed form once training is over."""

from dataclasses import replace

import numpy as np
import torch
from scipy.linalg import eigh
from torch import Tensor, nn

from training.networks import ExcerptNetwork, VoiceprintNetwork
from training.speakers import NATURAL, Speakers
from whowhen.frames import Floats
from whowhen.models.rows import colourless

ROW_KEPT, EXCERPT_KEPT = 96, 256  # further directions hold next to nothing
PARTS = 4  # of a speaker's speech, so that the crops of one class have different words
SHRINKAGE = 1.0


def keep_main_directions(network: VoiceprintNetwork, crops: Floats) -> None:
    """Centre the voiceprints of such `crops`, and drop the directions in which they hardly vary."""
    sums = (network(crop[None]) for crop in torch.from_numpy(crops))
    prints = torch.stack([rows.sum(0) / weights.sum() for rows, weights in sums])
    project = torch.linalg.eigh(prints.T.cov())[1].T[-ROW_KEPT:]
    project /= ((prints - prints.mean(0)) @ project.T).norm(dim=1).mean()
    out = network.out
    network.out = _linear(project @ out.weight, project @ (out.bias - prints.mean(0)))


def discriminate(network: ExcerptNetwork, speakers: Speakers, rng: np.random.Generator) -> None:
    """Replace the trained last layer by a regularised linear discriminant.

    The trained one uses few directions, which suit the training speakers; this keeps many weak
    ones too, and so knows more strangers again on another day.
    """
    network.out = nn.Identity()
    classes = []
    for own in speakers.talkative():
        parts = np.array_split(np.concatenate([clip.samples for clip in own]), PARTS)
        sources = [[replace(own[0], samples=part)] for part in parts]
        speeds = np.repeat([NATURAL, NATURAL - 1, NATURAL + 1], PARTS)
        crops = colourless(speakers.spoken(sources * 3, speeds, rng))
        with torch.autocast("cpu", torch.bfloat16):
            classes.append(network(torch.from_numpy(crops)).float().reshape(3, PARTS, -1))
    pooled = torch.stack(classes)
    centre = pooled[:, 0].mean((0, 1))
    means = pooled.mean(2, keepdim=True)
    within = (pooled - means).flatten(0, 2).T.cov() * PARTS / (PARTS - 1)
    within += SHRINKAGE * within.diag().mean() * torch.eye(len(within))
    ratios, directions = map(torch.from_numpy, eigh(means.flatten(0, 2).T.cov(), within))
    # Each direction at unit variance, times the root of the share of it that is the speaker's.
    project = (directions * ratios.abs().sqrt() / (1 + ratios)).T[-EXCERPT_KEPT:]
    network.out = _linear(project, -project @ centre)


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer
