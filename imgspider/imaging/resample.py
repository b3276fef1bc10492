"""Resize pixels with the processor's vector instructions, which Pillow does not use."""

from importlib.util import find_spec

from PIL import Image

# It has no wheels for Linux on ARM. Its results are within a level or two of Pillow's.
_HAS_RESIZER = bool(find_spec("cykooz_resizer"))
# Above this, the copies in and out take memory that matters.
_MOST_AREA = 4_000_000

Box = tuple[float, float, float, float]


def resized(pixels: Image.Image, size: tuple[int, int], box: Box) -> Image.Image:
    """That part of the picture, by the bicubic filter. Always a new image."""
    if pixels.mode == "RGB" and can_shrink(pixels.size, size, box):
        return shrunk(pixels.tobytes("raw", "RGBX"), pixels.size, size, box)
    return pixels.resize(size, Image.Resampling.BICUBIC, box)


def can_shrink(source: tuple[int, int], size: tuple[int, int], box: Box) -> bool:
    """Asked to enlarge from between two pixels, the resizer can crash the process."""
    left, top, right, bottom = box
    return _HAS_RESIZER and right - left > size[0] and bottom - top > size[1] and source[0] * source[1] <= _MOST_AREA


def shrunk(rgbx: bytes, source: tuple[int, int], size: tuple[int, int], box: Box) -> Image.Image:
    """From four bytes a pixel. Ask `can_shrink` first."""
    import cykooz_resizer as simd

    left, top, right, bottom = box
    options = simd.ResizeOptions(
        simd.ResizeAlg.convolution(simd.FilterType.catmull_rom),
        use_alpha=False,
        crop_box=simd.CropBox(left, top, right - left, bottom - top),
    )
    # Through bytes, because its own way into a Pillow image depends on the layout of Pillow's C structures.
    result = simd.ImageData(*size, simd.PixelType.U8x4)
    simd.Resizer().resize(simd.ImageData(*source, simd.PixelType.U8x4, rgbx), result, options)
    return Image.frombytes("RGB", size, result.get_buffer(), "raw", "RGBX")
