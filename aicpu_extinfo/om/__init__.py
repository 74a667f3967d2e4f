"""Compiled `.om` models: their graph, their tasks, the blobs in them, and why an op runs on AICPU."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
