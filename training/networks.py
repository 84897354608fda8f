"""The shipped networks. Each reads an 80-band filterbank."""

import torch
from torch import Tensor, nn
from torch.nn import functional

BANDS = 80
STRIDE = 4
VOICEPRINT_SIZE = 160
EXCERPT_SIZE = 192


def level_free(filterbank: Tensor) -> Tensor:
    """Log energies relative to the level of the surrounding 0.4 s, and floored 65 dB below it."""
    level = filterbank.exp().sum(dim=2)[:, None].sqrt()
    nearby = functional.avg_pool1d(level, 41, 1, 20, count_include_pad=False).log() * 2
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


class Filters(nn.Module):
    """A 3 by 3 convolution over time and frequency, kept as the matrix that Muon needs."""

    def __init__(self, inputs: int, outputs: int, stride: tuple[int, int] = (1, 1)) -> None:
        super().__init__()
        self.stride = stride
        self.linear = nn.Linear(9 * inputs, outputs, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def kernels(self) -> Tensor:
        return self.linear.weight.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)

    def forward(self, planes: Tensor) -> Tensor:
        out: Tensor = self.norm(functional.conv2d(planes, self.kernels(), None, self.stride, 1))
        return out

    def fused(self) -> nn.Conv2d:
        """The same as one plain convolution, for export."""
        outputs, inputs = self.kernels().shape[:2]
        plain = nn.Conv2d(inputs, outputs, 3, self.stride, 1, bias=False).eval()
        plain.weight = nn.Parameter(self.kernels().contiguous())
        return nn.utils.fuse_conv_bn_eval(plain, self.norm)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(Filters(width, width), nn.ReLU(), Filters(width, width))

    def forward(self, planes: Tensor) -> Tensor:
        planes = functional.relu(planes)
        return functional.relu(planes + self.branch(planes))


class ExcerptNetwork(nn.Module):
    """One voiceprint for an excerpt of one speaker, from a filterbank without its mean.

    All its filters are shared across frequency, which leaves too few weights to learn the training
    speakers by heart. That costs more per second of sound than the rows of `VoiceprintNetwork`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(1, 32, 6, (STRIDE, 2), (1, 2))
        self.place = nn.Parameter(torch.zeros(32, 1, BANDS // 2))  # tells the filters the band
        self.planes = nn.Sequential(
            Residual(32),
            Filters(32, 64, (1, 2)),
            Residual(64),
            Filters(64, 128, (2, 2)),
            Residual(128),
        )
        self.norm = nn.BatchNorm1d(2 * 128 * BANDS // 8)
        self.out = nn.Linear(self.norm.num_features, EXCERPT_SIZE)

    def forward(self, filterbank: Tensor) -> Tensor:
        patches = self.patches(filterbank[:, None] / 2)
        patches = (patches + self.place.to(patches)).contiguous(memory_format=torch.channels_last)
        planes = self.planes(patches).float()
        mean = planes.mean(2)
        spread = ((planes * planes).mean(2) - mean * mean).clamp(min=1e-4).sqrt()
        voiceprints: Tensor = self.out(self.norm(torch.cat([mean, spread], 1).flatten(1)))
        return voiceprints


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
