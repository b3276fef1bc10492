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
    left, top, right, bottom = box
    # Asked to enlarge from between two pixels, the resizer can crash the process.
    shrinks = right - left > size[0] and bottom - top > size[1]
    if not (_HAS_RESIZER and shrinks and pixels.width * pixels.height <= _MOST_AREA and pixels.mode == "RGB"):
        return pixels.resize(size, Image.Resampling.BICUBIC, box)
    import cykooz_resizer as simd

    options = simd.ResizeOptions(
        simd.ResizeAlg.convolution(simd.FilterType.catmull_rom),
        use_alpha=False,
        crop_box=simd.CropBox(left, top, right - left, bottom - top),
    )
    # Through bytes, because its own way into a Pillow image depends on the layout of Pillow's C structures.
    source = simd.ImageData(*pixels.size, simd.PixelType.U8x4, pixels.tobytes("raw", "RGBX"))
    simd.Resizer().resize(source, result := simd.ImageData(*size, simd.PixelType.U8x4), options)
    return Image.frombytes("RGB", size, result.get_buffer(), "raw", "RGBX")
