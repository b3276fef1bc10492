"""The network of imgspider/imaging/classifier.py in PyTorch, fitted, and its weights in the form that is shipped."""

import numpy as np
import torch
from torch import nn

from imgspider.imaging.classifier import LAYERS, POOLED
from imgspider.imaging.kinds import PictureKind

_BATCH = 128
_HIDDEN = 96
# The share of doubt that is added to each label. Pictures from the web are less clear than these.
_DOUBT = 0.03


class Network(nn.Module):
    def __init__(self, facts: int) -> None:
        super().__init__()
        self.layers, before = nn.ModuleList(), 4
        for width, stride, channels in LAYERS:
            convolution = nn.Conv2d(before, channels, width, stride, int(width != stride), bias=False)
            self.layers.append(nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)))
            before = channels
        pooled = sum(2 * channels for *_, channels in LAYERS[-POOLED:])
        self.hidden = nn.Sequential(nn.Linear(pooled + facts, _HIDDEN, bias=False), nn.BatchNorm1d(_HIDDEN), nn.ReLU())
        self.out = nn.Linear(_HIDDEN, len(PictureKind))
        self.dropout = nn.Dropout(0.15)

    def forward(self, squares: torch.Tensor, facts: torch.Tensor) -> torch.Tensor:
        maps, pooled = squares.permute(0, 3, 1, 2).float().div_(128).sub_(1), []
        for at, layer in enumerate(self.layers):
            maps = layer(maps)
            if at >= len(LAYERS) - POOLED:
                pooled += [maps.mean((2, 3)), nn.functional.adaptive_max_pool2d(maps, 1).flatten(1)]
        return self.out(self.hidden(torch.cat([self.dropout(torch.cat(pooled, 1)), facts], 1)))

    def weights(self) -> dict[str, np.ndarray]:
        """With each normalisation folded into the layer before it."""
        found = {"out": self.out.weight.T, "out_bias": self.out.bias}
        names = [*((f"kernel{at}", f"bias{at}") for at in range(len(LAYERS))), ("hidden", "hidden_bias")]
        for (kernel, bias), (layer, norm, _) in zip(names, [*self.layers, self.hidden], strict=True):
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            matrix = layer.weight.permute(2, 3, 1, 0).flatten(0, 2) if layer.weight.dim() == 4 else layer.weight.T
            found |= {kernel: matrix * scale, bias: norm.bias - norm.running_mean * scale}
        return {name: np.ascontiguousarray(each.detach().numpy(), np.float16) for name, each in found.items()}


def _varied(squares: np.ndarray, arrays: np.random.Generator) -> np.ndarray:
    """A third of them mirrored, and a third with red and blue swapped."""
    third = len(squares) // 3
    words = squares.view(np.uint32)
    words[:third] = words[:third, :, ::-1]
    swapped = arrays.permutation(len(squares))[:third]
    words[swapped] = (each := words[swapped]) & 0xFF00FF00 | each << 16 & 0xFF0000 | each >> 16 & 0xFF
    return squares


def fit(squares: np.ndarray, facts: np.ndarray, allowed: np.ndarray, epochs: int) -> Network:
    torch.manual_seed(0)
    arrays, steps = np.random.default_rng(0), len(squares) // _BATCH
    network = Network(facts.shape[1]).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.08, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=epochs * steps, pct_start=0.15)
    for epoch in range(epochs):
        total = 0.0
        for rows in np.array_split(arrays.permutation(len(squares)), steps):
            scores = network(torch.from_numpy(_varied(squares[rows], arrays)), torch.from_numpy(facts[rows]))
            chances = scores.log_softmax(1)
            # Where a picture may be of several kinds, any of them is right.
            right = chances.masked_fill(torch.from_numpy(~allowed[rows]), -1e4).logsumexp(1)
            loss = -((1 - _DOUBT) * right + _DOUBT * chances.mean(1)).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / steps:.3f}", flush=True)
    return network.eval()
