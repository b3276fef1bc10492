"""The progress line and the closing summary, for people."""

from collections.abc import Sequence
from pathlib import Path

from imgspider.extensions.summary import Counts, Summary
from imgspider.extract.html.text import shorten
from imgspider.record_format import Status

_MOST_SITES_SHOWN = 15


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    """Numbers to the right, text to the left."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    numeric = [isinstance(cell, int | float) for cell in rows[-1]]
    return [
        "  ".join(
            str(cell).rjust(width) if right else str(cell).ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in rows
    ]


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 100_000 else f"{count / 1e3:.0f} kB"


def progress_line(run: Summary, waiting: int) -> str:
    pages, downloaded = run.total.previews, _size(run.counters["bytes_downloaded"])
    return (
        f"{pages.total()} pages ({pages[Status.FAILED]} failed), {waiting} waiting, {run.total.kept} images kept, "
        f"{downloaded}, {pages.total() / max(run.seconds, 0.001):.1f} pages/s"
    )


def closing_words(run: Summary, ending: str, output: Path | str, store: str) -> str:
    pages, first = run.total.previews, run.first_preview
    downloaded = _size(run.counters["bytes_downloaded"])
    lines = [
        f"{'Finished' if ending == 'finished' else f'Stopped ({ending})'} in {run.seconds:.1f} s: "
        f"{pages[Status.OK]} of {pages.total()} previews ok, {run.thumbnails} with a thumbnail; "
        f"{run.total.kept} images kept; {downloaded} downloaded."
    ]
    if first and pages.total() == 1 and first.get("status") == Status.OK:
        thumbnail = (
            f"{store.rstrip('/')}/{path}" if (path := first.get("thumbnail_path")) else first.get("thumbnail_url")
        )
        card = (
            ("title", first.get("title")),
            ("description", shorten(first.get("description"), 100)),
            ("thumbnail", thumbnail),
        )
        lines += ["", *table([(name, value or "(none)") for name, value in card])]
    if run.sites:
        busiest = sorted(run.sites.items(), key=lambda site: -site[1].previews.total())[:_MOST_SITES_SHOWN]
        header = "site", "pages", "pages failed", "images kept", "copies", "unchanged", "rejected", "images failed"
        lines += ["", *table([header, *(_site_row(*site) for site in busiest)])]
        if more := len(run.sites) - len(busiest):
            lines.append(f"and {more} more sites in summary.json")
    if reasons := run.total.reasons.most_common():
        rows = [(reason, count, run.examples[reason]) for reason, count in reasons]
        lines += ["", *table([("reason", "count", "for example"), *rows])]
    if over := run.counters["images_over_limit"]:
        lines += ["", f"{over} more images were left out, since their pages have more than max_images."]
    if tried := run.counters["rendered_on_trial"]:
        found = run.counters["images_from_trials"]
        lines += ["", f"{tried} pages with almost no pictures were rendered in a browser, which found {found} more."]
    if failed := run.counters["renderings_failed"]:
        lines += [
            "",
            f"The browser could not finish {failed} pages, which may lack images. `-a retry` tries them again.",
        ]
    if any(lost := (run.counters["items_dropped"], run.counters["item_errors"])):
        lines += ["", f"Pipelines dropped {lost[0]} items, and failed on {lost[1]}."]
    lines += ["", *table([("records", f"{output}/previews.jsonl, {output}/images.jsonl"), ("images", store)])]
    return "\n".join(lines)


def _site_row(site: str, counts: Counts) -> tuple[object, ...]:
    statuses = Status.UNCHANGED, Status.REJECTED, Status.FAILED
    had = sum(counts.images[each] for each in (Status.OK, Status.DUPLICATE, Status.UNCHANGED))
    return (
        shorten(site, 50),
        counts.previews.total(),
        counts.previews[Status.FAILED],
        counts.kept,
        had - counts.kept,
        *map(counts.images.__getitem__, statuses),
    )
