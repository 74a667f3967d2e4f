"""Telling a model file from a bare blob by its first bytes, without loading the model reader."""

MODEL, PICO, ZIP = b"IMOD", b"PICO", b"PK\x03\x04"
BLANK_BUNDLE = bytes(82) + b"\x05"  # the bundle writer sets the model type, and not even the magic
READABLE = (MODEL, BLANK_BUNDLE)


def is_model(head: bytes) -> bool:
    return head.startswith((*READABLE, PICO, ZIP))
