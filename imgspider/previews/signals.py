"""Scrapy signals of our own, for those who want to hear of a preview before its record is complete."""

# With `link`, `item` and `page`, before any wait for oEmbed or the browser.
text_read = object()
# With `link` and `preview`, before its pictures are looked at.
preview_built = object()
# With `context`, `candidate` and `info`, for each picture that is downloaded to be shown.
image_shown = object()
# With `item`, in a crawl. It passes no pipeline, and only a feed that asks for its class gets it.
sightings_written = object()
# With `catalog`, the resolver's verdicts, once they are in the record files.
run_settled = object()
