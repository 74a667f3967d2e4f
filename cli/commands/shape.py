import click

from aicpu_extinfo.shapes import shape_of, shape_tensor

from ..destinations import is_standard_output, write_binary
from ..options import (
    INDEX,
    OUTPUT_INDEX,
    Command,
    choice,
    file_argument,
    occurrence_option,
    out_option,
    reading_options,
)
from ..sources import Reading, open_source, require_sound
from ..terminal import emit


@click.command("shape", cls=Command)
@file_argument
@click.option("--input", "input_at", type=INDEX, help="Which input, from 0.")
@click.option("--output", "output_at", type=OUTPUT_INDEX, help="Which output, from 0.")
@occurrence_option
@click.option("--as", "form", type=choice("text", "int32", "int64"), default="text", help="Default: text.")
@out_option("FILE", "Write the answer here. Default: standard output.")
@reading_options
def command(
    path: str,
    input_at: int | None,
    output_at: int | None,
    occurrence: int | None,
    form: str,
    out: str | None,
    reading: Reading,
) -> None:
    """Print one tensor's dims, for scripts.

    As text they read 4,8, and a scalar is an empty line. As int32 or int64 they are a raw little-endian tensor.

    \b
    Examples:
      extinfo shape blob.bin --output 0
      extinfo shape model.om --op TopK --input 0 --as int64 -o dims.bin
    """
    if (input_at is None) == (output_at is None):
        raise click.UsageError("give either --input N or --output N")
    with open_source(path, reading) as source:
        item = source.only_item(reading)
        require_sound(item)
        shape = shape_of(
            item.blob, "output" if input_at is None else "input", input_at or output_at or 0, occurrence=occurrence
        )
        text = ",".join(map(str, shape))
        data = f"{text}\n".encode() if form == "text" else shape_tensor(shape, form)
    if form == "text" and is_standard_output(out):
        emit([text])
    else:
        write_binary(out, [data])
