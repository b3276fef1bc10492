"""What an export is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from imgspider.reasons import SetupError
from imgspider.storage.locations import Location

FORMATS = ("parquet", "webdataset", "imagefolder")
DEFAULT_SHARD_SIZE = 1000


@dataclass(frozen=True, slots=True)
class ExportOptions:
    target: Location
    format: str
    condition: str | None = None
    shard_size: int | None = None
    caption_column: str | None = None
    shares: Mapping[str, float] = field(default_factory=dict)  # of each split
    seed: int = 0
    excluded: Sequence[Location] = ()
    split_by: str | None = None
    join: Location | None = None
    # For the Croissant file.
    dataset_url: str | None = None
    creator: str | None = None

    @property
    def is_one_file(self) -> bool:
        has_parts = self.shard_size or self.shares
        return self.format == "parquet" and (not has_parts or self.target.address.endswith(".parquet"))

    @property
    def is_sharded(self) -> bool:
        return self.format != "imagefolder" and not self.is_one_file

    def check_target(self) -> None:
        if self.target.is_file() or any(self.target.children()):
            raise SetupError(f"{self.target} exists already; remove it, or name another.")
