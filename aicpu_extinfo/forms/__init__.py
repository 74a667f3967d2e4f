"""Other forms of a blob: JSON, text and dumps, C, labelled parts, traces and differences."""
