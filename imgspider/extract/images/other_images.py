"""What a harvest takes from a page beyond the pictures that its markup shows."""

from dataclasses import dataclass, field
from typing import NamedTuple

from imgspider.extract.html.layout import Layout
from imgspider.extract.images.attribute_images import attribute_pictures, named_in_attributes
from imgspider.extract.images.drawn_galleries import may_draw_images, own_scripts
from imgspider.extract.images.script_guesses import add_script_guesses
from imgspider.extract.images.script_images import script_pictures
from imgspider.extract.images.style_sheets import Sheet, names_in, page_sheet
from imgspider.extract.site_files.iiif import descriptions_named_in
from imgspider.imaging.candidates import Candidate


class Drawn(NamedTuple):
    """From the browser."""

    loaded: tuple[str, ...] = ()  # the data, and the site's own scripts
    requested: tuple[str, ...] = ()  # the pictures that the page asked for
    is_whole: bool = True  # False where a script or its data did not come, or the page was not seen to its end


@dataclass(frozen=True)
class OtherImages:
    listed: tuple[Candidate, ...] = ()  # in attributes, scripts and data
    sheet: Sheet = field(default_factory=Sheet)
    names: frozenset[str] = frozenset()  # its classes and ids, to which the sheets' rules apply
    may_be_drawn: bool = False
    scripts: int | None = None  # the same for pages with the same scripts of the site's own; None with none
    has_prose: bool = True
    is_whole: bool = True
    iiif: tuple[str, ...] = ()  # the manifests and image services that it names


def find_other_images(page: Layout, shown: list[Candidate], drawn: Drawn) -> OtherImages:
    """Those among `shown` may gain guesses and texts."""
    document, elements = page.document, named_in_attributes(page)
    listed = attribute_pictures(page, elements, shown)
    data = [value for _, values in elements for value in values.values() if value.lstrip().startswith(("{", "["))]
    listed += script_pictures(document, [*shown, *listed], [*data, *drawn.loaded], drawn.requested)
    if requested := set(drawn.requested):
        add_script_guesses(
            (each for each in (*shown, *listed) if each.url in requested), [document.markup, *drawn.loaded]
        )
    sheet = page_sheet(document)
    return OtherImages(
        tuple(listed),
        sheet,
        names_in(document) if sheet.backgrounds or sheet.imports else frozenset(),
        may_draw_images(document, len(shown), len(listed)),
        own_scripts(document),
        bool(page.paragraphs),
        drawn.is_whole,
        tuple(descriptions_named_in(document.markup, document.base, document.link("manifest"))),
    )
