"""Changing blobs: single edits, checked sets of edits, new blobs, and plans for many files."""
