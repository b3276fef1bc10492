"""Run img2dataset with the same options in each comparison."""

from pathlib import Path

from benchmarks.measure import measure

_PROGRAM = Path(__file__).parent / ".peers/img2dataset/bin/img2dataset"
_OPTIONS = "--image_size=256", "--resize_mode=keep_ratio_largest", "--processes_count=1", "--thread_count=8"
_OFFLINE = {"NO_ALBUMENTATIONS_UPDATE": "1", "WANDB_MODE": "disabled"}


def measure_img2dataset(listed, output, *options):
    return measure([_PROGRAM, listed, f"--output_folder={output}", *_OPTIONS, *options], listed.parent, _OFFLINE)
