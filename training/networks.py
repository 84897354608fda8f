"""The shipped networks. Each reads an 80-band filterbank and gives one row per four frames."""

import torch
from torch import Tensor, nn
from torch.nn import functional

BANDS = 80
STRIDE = 4
VOICEPRINT_SIZE = 160


def level_free(filterbank: Tensor) -> Tensor:
    """Log energies relative to the level of the surrounding 0.4 s, and floored 65 dB below it."""
    level = torch.logsumexp(filterbank, dim=2)[:, None] / 2
    nearby = functional.avg_pool1d(level.exp(), 41, 1, 20, count_include_pad=False).log() * 2
    return ((filterbank - nearby.transpose(1, 2)).clamp(min=-15) + 7) / 3


class Dense(nn.Module):
    """A convolution over time as one matrix product, which CPUs run fastest."""

    def __init__(self, inputs: int, outputs: int, dilation: int = 0) -> None:
        super().__init__()
        self.dilation = dilation
        self.linear = nn.Linear(inputs * (3 if dilation else 1), outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, rows: Tensor) -> Tensor:
        if step := self.dilation:
            padded = functional.pad(rows, (0, 0, step, step))
            rows = torch.cat([padded[: -2 * step], rows, padded[2 * step :]], dim=1)
        return functional.relu(self.norm(self.linear(rows)), inplace=True)


def _plane(
    inputs: int, outputs: int, kernel: tuple[int, int], stride: tuple[int, int]
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (1, kernel[1] // 2), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class VoiceprintNetwork(nn.Module):
    """A voiceprint is the sum of its frames' rows, so any set of frames has one at no cost."""

    def __init__(self, width: int = 352, wide: int = 1024) -> None:
        super().__init__()
        # Filters shared across frequency learn harmonics from far fewer speakers than dense ones.
        self.patches = nn.Conv2d(1, 32, 6, (STRIDE, 2), (1, 2))
        self.planes = nn.Sequential(
            nn.ReLU(),
            _plane(32, 48, (3, 3), (1, 2)),
            _plane(48, 32, (3, 3), (1, 1)),
        ).to(memory_format=torch.channels_last)
        self.entry = Dense(32 * BANDS // 4, width)
        self.blocks = nn.ModuleList(Dense(width, width, dilation) for dilation in (1, 2, 3, 1))
        self.spread = Dense(width, wide)
        self.attention = nn.Linear(width, 1)
        self.out = nn.Linear(wide, VOICEPRINT_SIZE)

    def trunk(self, filterbank: Tensor) -> tuple[Tensor, Tensor]:
        """Wide features and a weight for each row; a batch is read as one long recording."""
        patches = self.patches(level_free(filterbank)[:, None])
        planes = self.planes(patches.contiguous(memory_format=torch.channels_last))
        rows = self.entry(planes.permute(0, 2, 3, 1).flatten(2).flatten(0, 1))
        for block in self.blocks:
            rows = rows + block(rows)
        return self.spread(rows), torch.sigmoid(self.attention(rows))

    def forward(self, filterbank: Tensor) -> tuple[Tensor, Tensor]:
        features, weights = self.trunk(filterbank)
        return self.out(features) * weights, weights


class SpeechNetwork(nn.Module):
    """The log odds that each row is speech."""

    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.entry = Dense(BANDS * STRIDE, width)
        self.blocks = nn.ModuleList(Dense(width, width, step) for step in (1, 2, 4, 8, 16, 1))
        self.out = nn.Linear(width, 1)

    def forward(self, filterbank: Tensor) -> Tensor:
        rows = self.entry(level_free(filterbank).reshape(-1, BANDS * STRIDE))
        for block in self.blocks:
            rows = rows + block(rows)
        odds: Tensor = self.out(rows)
        return odds
