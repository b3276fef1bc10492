"""Train the classifier of picture kinds: `python -m training FOLDER`. docs/picture-kinds.md says what it needs."""

import argparse
from pathlib import Path

import numpy as np

from training.samples import make_samples

WEIGHTS = Path(__file__).parents[1] / "imgspider" / "imaging" / "classifier.npz"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the packages are kept")
    parser.add_argument("--samples", type=int, default=70_000)
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()
    samples = make_samples(arguments.folder.resolve(), arguments.samples)
    from training.network import fit  # PyTorch's threads must not be running when the workers are forked

    np.savez_compressed(WEIGHTS, **fit(*samples, arguments.epochs).weights())
