"""A pydicom plugin for the compressions of hospitals' archives, which Pillow can't decode."""

import functools

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import Decoder, DecodeRunner

_CODECS = {
    uid.JPEGLossless: "jpeg8_decode",
    uid.JPEGLosslessSV1: "jpeg8_decode",
    uid.JPEGLSLossless: "jpegls_decode",
    uid.JPEGLSNearLossless: "jpegls_decode",
    uid.HTJ2K: "jpeg2k_decode",
    uid.HTJ2KLossless: "jpeg2k_decode",
    uid.HTJ2KLosslessRPCL: "jpeg2k_decode",
}


@functools.cache
def decoder_for(syntax: uid.UID) -> Decoder:
    """Our own decoder for these syntaxes, so that other users of pydicom see no change."""
    if syntax not in _CODECS:
        return get_decoder(syntax)
    decoder = Decoder(syntax)
    decoder.add_plugin("imagecodecs", (__name__, decode_frame.__name__))
    return decoder


def is_available(syntax: uid.UID) -> bool:
    """pydicom asks this of every plugin."""
    return syntax in _CODECS


def decode_frame(stream: bytes, runner: DecodeRunner) -> bytearray:
    """One frame's pixels, as pydicom asks for them."""
    codec = _CODECS[runner.transfer_syntax]
    # The header, not the stream, says what the colours are, and pydicom converts them.
    as_stored = {"colorspace": "RGB", "outcolorspace": "RGB"}
    is_colour_jpeg = codec == "jpeg8_decode" and runner.samples_per_pixel == 3
    pixels = getattr(imagecodecs, codec)(stream, **(as_stored if is_colour_jpeg else {}))
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    if runner.samples_per_pixel > 1:
        runner.set_option("planar_configuration", 0)
    return bytearray(pixels.tobytes())
