"""The blob that a writer meant."""

from ..alignment.diagnosis import diagnose
from ..errors import RefusedError
from ..meaning.item import Item
from ..parsing import faults
from ..phrases import count


def repaired(item: Item) -> Item:
    """`item` without its writer's one mistake. A blob that is not faulty stays as it is."""
    if not item.blob.is_faulty:
        return item
    diagnosis = diagnose(item.blob)
    if diagnosis is None or diagnosis.reading is None:
        fault = faults(item)[0]
        raise RefusedError(f"no repair is certain: {fault.message}", fault.offset)
    return item.reread(diagnosis.reading.meant)


def describe_repair(item: Item) -> str:
    """What `repaired` changes in a faulty blob that it does not refuse."""
    diagnosis = diagnose(item.blob)
    assert diagnosis and diagnosis.reading
    size = len(diagnosis.reading.meant)
    if size == len(item.blob):
        return diagnosis.undone
    return f"{diagnosis.undone}, so the blob has {count(size, 'byte')} in place of {len(item.blob):,}"
