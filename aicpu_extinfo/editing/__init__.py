"""Changing one blob: single edits, checked sets of edits, and new blobs."""
