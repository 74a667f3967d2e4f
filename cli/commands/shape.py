from typing import Literal

import click

from aicpu_extinfo.errors import Blame
from aicpu_extinfo.forms.shapes import shape_of, shape_tensor
from aicpu_extinfo.parsing import parse
from aicpu_extinfo.sources import only_item
from aicpu_extinfo.tensor import Side

from ..destinations import write_file
from ..inputs import load_with_notes
from ..options import INDEX, OUTPUT_INDEX, InputFlags, StrictCommand, choice, file_argument, input_options, out_option
from ..overwriting import require_safe


@click.command("shape", cls=StrictCommand)
@file_argument
@click.option("--input", "input_at", type=INDEX, help="Print this input. The first input is 0.")
@click.option("--output", "output_at", type=OUTPUT_INDEX, help="Print this output. The first output is 0.")
@click.option("--occurrence", type=INDEX, help="If records repeat, read this slice or copy. The first is 0.")
@click.option("--as", "style", type=choice("text", "int32", "int64"), default="text", help="Default: text.")
@out_option("FILE", "Write the dims to this file. Default: standard output.")
@input_options
def command(
    path: str,
    input_at: int | None,
    output_at: int | None,
    occurrence: int | None,
    style: Literal["text", "int32", "int64"],
    out: str | None,
    input_flags: InputFlags,
) -> None:
    """Print one tensor's dims, for scripts.

    The default output is text such as 4,8. A scalar gives an empty line. With --as int32 or --as int64, the output is
    binary: one little-endian integer for each dim.

    \b
    Examples:
      extinfo shape blob.bin --output 0
      extinfo shape model.om --op TopK --input 0 --as int64 -o dims.bin
    """
    if (input_at is None) == (output_at is None):
        raise click.UsageError("give either --input N or --output N")
    source = load_with_notes(path, input_flags.form)
    item = only_item(source, input_flags.dtypes, input_flags.op, input_flags.task)
    with Blame(source.name):
        parse(item)  # a faulty blob gives no answer that a script could trust
        side: Side = "output" if input_at is None else "input"
        shape = shape_of(item, side, input_at or output_at or 0, occurrence=occurrence)
        data = f"{','.join(map(str, shape))}\n".encode() if style == "text" else shape_tensor(shape, style)
    require_safe(out, "shape", [path])
    write_file(out, [data], is_text=style == "text")
