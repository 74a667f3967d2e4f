"""From files to entries: lines that are whole, clean, and tagged with who logged them."""
