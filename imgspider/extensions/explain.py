"""Where a preview's fields came from: `--explain`, and the service's `explain=1`."""

from collections.abc import Mapping

from imgspider.extensions.wording import table
from imgspider.extract.html.text import shorten
from imgspider.extract.site_rules.rule import SOURCE
from imgspider.items import PreviewItem
from imgspider.previews.records import PAGE_FIELDS


def explain(preview: PreviewItem, sources: Mapping[str, str], store: str) -> str:
    lines = [preview.url if preview.final_url in (None, preview.url) else f"{preview.url} → {preview.final_url}"]
    if preview.reason:
        return "\n".join([*lines, f"failed: {preview.reason}. {preview.detail}"])
    notes = (
        preview.kind,
        preview.content_type,
        "rendered" * preview.rendered,
        "truncated" * preview.truncated,
        preview.detail,
    )
    lines.append(", ".join(filter(None, notes)))
    if rule := sources.get(SOURCE):
        lines.append(f"{SOURCE}: {rule}")
    rows = [
        (name, sources.get(name, "not found"), shorten(str(getattr(preview, name) or ""), 90) or "")
        for name in PAGE_FIELDS
    ]
    rows.append(("embed", sources.get("embed", "not found"), shorten(preview.embed_html, 90) or ""))
    thumbnail = f"{store}/{preview.thumbnail_path}" if preview.thumbnail_path else preview.thumbnail_url
    rows.append(("thumbnail", preview.thumbnail_source or "not found", thumbnail or ""))
    lines += [
        "",
        *table([("field", "from", "value"), *rows]),
        "",
        "candidates, best first" if preview.candidates else "no image candidates",
    ]
    for place, candidate in enumerate(preview.candidates):
        verdict = "unusable" if not candidate.score else "lost" if place else "won"
        size = f", {candidate.width}×{candidate.height}" if candidate.width else ""
        lines += [
            f"{verdict:8} {candidate.score:6.1f}  {candidate.url}",
            f"{'':17}{candidate.source}{size}: {candidate.why}",
        ]
    return "\n".join(lines)
