"""Draws hex-view.svg from the command's real output on a terminal."""

import io
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

DOCS = Path(__file__).parent
COLUMNS = 80

screen, terminal = pty.openpty()
subprocess.run(
    [sys.executable, "-m", "aicpu_extinfo_cli", "parse", "--format", "hex"],
    input=(DOCS.parent / "fixtures/sound/ge-tf.bin").read_bytes()[:155],
    stdout=terminal,
    env={"COLUMNS": str(COLUMNS), "TERM": "xterm"},
)
os.close(terminal)
output = b""
with suppress(OSError):  # how Linux ends a terminal's output
    while chunk := os.read(screen, 4096):
        output += chunk

console = Console(record=True, width=COLUMNS, file=io.StringIO())
console.print(Text.from_ansi(output.decode().replace("\r", "").rstrip()))
svg = console.export_svg(title="extinfo parse --format hex", theme=MONOKAI, unique_id="hex")
svg = svg.replace("<svg ", '<svg xml:space="preserve" ')
(DOCS / "hex-view.svg").write_text(re.sub(r"(?s)@font-face \{.*?\}\s*", "", svg), encoding="utf-8")  # no fonts to fetch
