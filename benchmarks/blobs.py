"""Many small blobs: decoding them, and checking a folder of them."""

import random

import aicpu_extinfo as ext
from aicpu_extinfo.records import SessionInfo, ShapeRecord
from tests import blobs

from . import blob_peers
from .timing import PYTHON, Command, cost, extinfo, medians, speedup


def any_dims():
    return [random.choice([-1, 1, 2, 3, 8, random.randint(1, 4096)]) for _ in range(random.randint(0, 5))]


def _entries(tensors):
    return [blobs.entry(any_dims(), random.choice([1, 3, 9])) for _ in range(tensors)]


def mixed_blobs(count):
    """Every producer's, with one to five inputs and one to three outputs. Hardly any two are equal."""
    makers = list(blobs.BY_PRODUCER.values())
    return [random.choice(makers)(_entries(random.randint(1, 5)), _entries(random.randint(1, 3))) for _ in range(count)]


def varied_blobs(count):
    """Also with long names, optional records, other shape types and, mostly, few tensors, as real ops have."""
    extras = {"ge-cpu": blobs.workspace, "ge-tf": blobs.update_addr, "mindspore": blobs.wait}
    for number in range(count):
        producer, make = random.choice(list(blobs.BY_PRODUCER.items()))
        settings = {"kind": random.choice([1, 1, 2, 3])}
        if producer in ("ge-tf", "aclnn", "aclnn-tf"):
            settings["op"] = f"{'block/' * random.randint(0, 9)}op_{number}"
        data = make(_entries(random.choice([1, 1, 2, 2, 3, 8])), _entries(random.choice([1, 1, 1, 2])), **settings)
        yield data + (extras[producer]() if producer in extras and number % 3 == 0 else b"")


def wide_blob(tensors):
    return blobs.aclnn(_entries(tensors // 2), _entries(tensors // 2))


def folders(folder):
    for number, data in enumerate(varied_blobs(50_000)):
        (folder / f"{number}.bin").write_bytes(data)
    validate, peer = extinfo("validate .", folder), Command(PYTHON, blob_peers.__file__, folder)
    ours, in_library, theirs = medians(validate, lambda: sum(result.ok for result in ext.check(folder)), peer)
    yield speedup(f"`validate`, 50,000 files ({validate.peak_memory()})", ours, "construct, parse only", theirs)
    yield speedup("`check`, one core", in_library, "the same", theirs)


def _decode(data):
    values = []
    for record in ext.parse(data).records:
        values.append(record.type)
        if isinstance(record, ShapeRecord):
            values += [tensor.shape for tensor in record.tensors]
        elif isinstance(record, SessionInfo):
            values += (record.session_id, record.kernel_id, record.flag)
    return values


def _for_each(work, inputs):
    def job():
        for each in inputs:
            work(each)

    return job


def _decoding(label, inputs):
    peers = {"compiled construct": blob_peers.decode_with_construct, "dissect.cstruct": blob_peers.cstruct_decoder()}
    if any(peer(data) != _decode(data) for peer in peers.values() for data in inputs):
        raise SystemExit("the decoders disagree")
    ours, *others = medians(*(_for_each(decoder, inputs) for decoder in (_decode, *peers.values())), rounds=15)
    theirs, fastest = min(zip(others, peers, strict=True))
    return speedup(f"decode, {label}", ours / len(inputs), fastest, theirs / len(inputs))


def _editing(label, inputs):
    edits = [ext.TensorEdit("output", 0, (4, 8))]
    ours, theirs = medians(
        _for_each(lambda blob: ext.set_tensors(blob, edits).to_bytes(), list(map(ext.parse, inputs))),
        _for_each(blob_peers.BLOB.build, list(map(blob_peers.BLOB.parse, inputs))),
    )
    return speedup(f"edit and serialize, {label}", ours / len(inputs), "construct's build", theirs / len(inputs))


def repair(folder):
    """No other tool finds the mistake. So the peer is told the mistake, and we try every one that we know."""
    for label, meant in {"one blob": mixed_blobs(300), "5,000 tensors": [wide_blob(5000), wide_blob(5002)]}.items():
        padded = [b"".join(_padded_records(ext.parse(each))) for each in meant]
        if [bytes(ext.patch(each, repair=True)) for each in padded] != meant:
            raise SystemExit("a repair is wrong")
        ours, theirs = medians(
            _for_each(lambda data: ext.patch(data, repair=True), padded),
            _for_each(blob_peers.repair_with_construct, padded),
        )
        yield speedup(f"repair, {label}", ours / len(meant), "construct, told the mistake", theirs / len(meant))
    (folder / "good.bin").write_bytes(blobs.aclnn())
    (folder / "bad.bin").write_bytes(b"".join(_padded_records(ext.parse(blobs.aclnn()))))
    ours, edit = medians(
        extinfo("patch bad.bin --repair", folder), extinfo("patch good.bin --static", folder), rounds=15
    )
    yield cost("`patch --repair`", ours, "`patch --static`", edit)
    small, large = (b"".join(_padded_records(ext.parse(blobs.ge_cpu() * slices))) for slices in (4000, 16000))
    for_small, for_large = medians(lambda: ext.validate(small), lambda: ext.validate(large), rounds=3)
    yield cost(f"diagnose {len(large) >> 10:,} KiB", for_large, "a quarter of that", for_small)


def _padded_records(blob):
    return (blob.bytes_at(record) + bytes(-record.size % 8) for record in blob.records)


def codec(folder):
    for label, inputs in {"one blob": mixed_blobs(2000), "5,000 tensors": [wide_blob(5000)]}.items():
        yield _decoding(label, inputs)
        yield _editing(label, inputs)
