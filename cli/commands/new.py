import click

from aicpu_extinfo.arguments import DTypeChoice
from aicpu_extinfo.editing.breaking import FAULTS
from aicpu_extinfo.editing.creating import new
from aicpu_extinfo.editing.edits import Edits
from aicpu_extinfo.editing.patch import dtype_notes
from aicpu_extinfo.meaning.producers import PRODUCERS, ProducerName
from aicpu_extinfo.rules.validator import validate

from ..destinations import write_file
from ..edit_options import edit_options, template_of
from ..options import INDEX, StrictCommand, Value, choice, dtypes_option, force_option, from_option, out_option
from ..overwriting import require_safe
from ..terminal import message
from ..views.new_findings import warn_of


@click.command("new", cls=StrictCommand)
@click.option("--producer", type=choice(*PRODUCERS), required=True, help="The program whose blobs to imitate.")
@click.option("--inputs", type=INDEX, help="The number of inputs. Default: as many as the edits need.")
@click.option("--outputs", type=INDEX, help="The number of outputs. Default: as many as the edits need.")
@click.option("--fault", type=Value("RULE", str, FAULTS), help="Make a blob that breaks this rule of `validate`.")
@edit_options
@out_option("FILE", "Write the blob to this file. Default: standard output.")
@force_option()
@from_option
@dtypes_option
def command(
    producer: ProducerName,
    inputs: int | None,
    outputs: int | None,
    fault: str | None,
    edits: Edits,
    out: str | None,
    force: bool,
    form: str | None,  # `edit_options` reads the template with it
    dtypes: DTypeChoice,
) -> None:
    """Make a blob like those of GE, aclnn or MindSpore.

    `new` starts with the producer's default blob, and applies the same edit flags as `patch`. Each tensor is a float32
    scalar until you give it a shape or a dtype.

    With --fault, the other flags describe the op, and the blob is wrong for that op. The same flags always give the
    same bytes.

    \b
    Examples:
      extinfo new --producer ge-cpu --inputs 2 --outputs 1 -o blob.bin
      extinfo new --producer ge-cpu --inputs 1 --fault payload-overrun -o bad.bin
      extinfo new --producer aclnn --op-name Cast --input 0 --shape 2,3 \\
          --output 0 --shape 2,3 --dtype int32 | extinfo parse
    """
    blob = new(producer, edits, inputs=inputs, outputs=outputs, fault=fault, dtypes=dtypes, force=force)
    require_safe(out, "blob", [template_of(edits)])
    write_file(out, [bytes(blob)])
    for note in dtype_notes(edits, blob):
        message("note", note)
    if fault is None:
        warn_of(validate(blob, dtypes=dtypes), "the new blob")
