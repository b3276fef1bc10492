"""What a picture's own file says about its use, in XMP."""

import re
import zlib
from typing import NamedTuple

_MOST_BYTES = 1 << 20
_START_OF_SCAN = b"\xda"
_DEFLATED = re.compile(rb"(?:iTXtXML:com\.adobe\.xmp\0\x01\0[^\0]{0,99}\0[^\0]{0,99}\0|zTXtXML:com\.adobe\.xmp\0\0)")
# Every value of the PLUS vocabulary that starts so forbids training, outright or without further terms.
_NO_MINING = re.compile(rb"DataMining.{0,200}?DMI-PROHIBITED", re.S)
# As an attribute, as a resource, or as the text of an element or of its first alternative.
_STATEMENT = re.compile(
    rb"""(?<!/)(?:cc:license|xmpRights:(?:WebStatement|UsageTerms)|dc:rights)"""
    rb"""(?:(?:\s+rdf:resource)?\s*=\s*["']([^"']{1,500})|>(?:\s*<rdf:(?:Alt|li)[^<>]{0,99}>){0,2}([^<]{1,500}))"""
)


class Rights(NamedTuple):
    forbids_mining: bool = False
    statement: str = ""  # its licence, terms and copyright notice, one after another


def rights_in(xmp: bytes) -> Rights:
    said = (b"".join(found.groups(b"")).strip() for found in _STATEMENT.finditer(xmp))
    return Rights(bool(_NO_MINING.search(xmp)), b"\n".join(filter(None, said))[:2000].decode(errors="replace"))


def xmp_in(data: bytes) -> bytes:
    """XMP is made to be found without knowing the format around it. Only PNG may compress it."""
    if (start := data.find(b"<rdf:RDF", 0, end_of_jpeg_head(data))) >= 0:
        return data[start : min(start + _MOST_BYTES, data.rfind(b"</rdf:RDF>") % (len(data) + 1))]
    if data.startswith(b"\x89PNG") and (found := _DEFLATED.search(data)):
        try:
            return zlib.decompressobj().decompress(data[found.end() :], _MOST_BYTES)
        except zlib.error:
            return b""
    return b""


def end_of_jpeg_head(data: bytes) -> int | None:
    """None for any other file, and where a segment is not where the one before it says."""
    at = 2 if data.startswith(b"\xff\xd8") else _MOST_BYTES
    while at < _MOST_BYTES and data[at : at + 1] == b"\xff":
        if data[at + 1 : at + 2] == _START_OF_SCAN:
            return at
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return None
