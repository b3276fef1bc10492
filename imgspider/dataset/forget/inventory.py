"""Everything that holds some outputs' pictures, as far as their runs have left word of it."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from imgspider.reasons import SetupError
from imgspider.resolver.outputs import Output, find_outputs, warn
from imgspider.storage.locations import Location
from imgspider.storage.state import CrawlState, parts_folder


@dataclass(slots=True)
class Inventory:
    outputs: list[Output] = field(default_factory=list)
    states: set[Path] = field(default_factory=set)
    jobs: set[Path] = field(default_factory=set)
    stores: set[str] = field(default_factory=set)
    feeds: set[str] = field(default_factory=set)
    archives: set[str] = field(default_factory=set)

    def add_outputs(self, outputs: Iterable[Output]) -> None:
        for output in outputs:
            if output.place in (each.place for each in self.outputs):
                continue
            self.outputs.append(output)
            for manifest in output.manifests():
                self.stores.update(filter(None, [manifest.store]))
                self.feeds.update(manifest.feeds)
                self.archives.update(manifest.archives)
                if manifest.job and Path(manifest.job, "job.sqlite3").is_file():
                    self.jobs.add(Path(manifest.job))
                if manifest.state and not self.add_state(Path(manifest.state)):
                    warn(f"{output.folder} was crawled with the state {manifest.state}. If it has moved, give --state.")

    def add_state(self, path: Path) -> bool:
        """A state knows the other nights' outputs. False if there is no such state."""
        files = [each.resolve() for each in (path, *parts_folder(path).glob("*.sqlite3")) if each.is_file()]
        for file in set(files) - self.states:
            self.states.add(file)
            with contextlib.closing(CrawlState(file, 0)) as state:
                self.stores.update(state.places("stores"))
                folders = list(map(Location.of, state.places("outputs")))
            for folder in folders:
                with contextlib.suppress(SetupError):  # it has been deleted
                    self.add_outputs(find_outputs([folder]))
        return bool(files)
