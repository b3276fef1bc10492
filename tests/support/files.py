"""Small files of other kinds, written by hand."""

import struct
import tempfile
import zlib

import av
from PIL import Image

from tests.support.pictures import scene


def pdf(title="Tide tables", drawing=b"1 0 0 rg 0 0 300 400 re f 0 0 1 rg 50 50 100 100 re f"):
    stream = zlib.compress(drawing)
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 400] /Contents 4 0 R >>",
        b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(stream), stream),
        b"<< /Title (%s) /Author (Ada Lovelace) /CreationDate (D:20240131120000Z) >>" % title.encode(),
    ]
    body, offsets = b"%PDF-1.4\n", []
    for number, content in enumerate(objects, 1):
        offsets.append(len(body))
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    table = b"xref\n0 6\n0000000000 65535 f \n" + b"".join(b"%010d 00000 n \n" % offset for offset in offsets)
    return body + table + b"trailer\n<< /Size 6 /Root 1 0 R /Info 5 0 R >>\nstartxref\n%d\n%%%%EOF" % len(body)


def slow_pdf():
    return pdf("Slow", b"200 w " + b"0 0 m 900 400 -600 400 300 0 c 0 400 l B* " * 1_000_000)


MP3_FRAME = b"\xff\xfb\x90\x00" + bytes(413)
MP4 = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + bytes(2000)


def mp3(title, artist, cover):
    frames = {b"TIT2": b"\0" + title.encode(), b"TPE1": b"\0" + artist.encode(), b"APIC": b"\0image/jpeg\0\3\0" + cover}
    tag = b"".join(name + struct.pack(">IH", len(data), 0) + data for name, data in frames.items())
    return b"ID3\3\0\0" + bytes(len(tag) >> shift & 0x7F for shift in (21, 14, 7, 0)) + tag + MP3_FRAME * 5000


def pixel_bomb(side=30_000):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    rows = zlib.compress(bytes((side // 8 + 1) * 1000))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def svg(content, size='viewBox="0 0 300 200"', prologue=""):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{prologue}<svg {namespaces} {size}>{content}</svg>".encode()


def entity_bomb(root):
    levels = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    return f'<?xml version="1.0"?><!DOCTYPE {root} [<!ENTITY e0 "ha">{levels}]>'


def video(index_first, seconds=120, size=(640, 360)):
    """An MP4 of one frame a second, whose first fifth is black."""
    frames = [av.VideoFrame.from_image(picture) for picture in (Image.new("RGB", size), scene(1, size, 90))]
    with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
        with av.open(file.name, "w", options={"movflags": "faststart"} if index_first else {}) as container:
            stream = container.add_stream("mpeg4", 1, {"g": "1", "qmax": "3"}, width=size[0], height=size[1])
            for second in range(seconds):
                (frame := frames[second >= seconds / 5]).pts = second
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return file.read()
