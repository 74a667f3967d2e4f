"""Data types, and the three ways in which blobs number them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from ..arguments import DTypeChoice
from ..errors import BadValueError, RefusedError
from ..layout.notation import NUMBER
from ..tensor import DTYPE_WORDS


class DType(NamedTuple):
    """A data type, with its numbers in GE and in TensorFlow."""

    name: str
    bits: int | None  # None where the shape does not give the size
    ge: int | None
    tf: int | None = None

    @property
    def ge_name(self) -> str:
        """As GE's logs spell it."""
        base = self.name if self.ge is not None else self.name.removesuffix("_ref")
        return "DT_" + _GE_SPELLINGS.get(base, base).upper()


TF_REFERENCE = 100  # TensorFlow adds this for a tensor passed by reference

_DTYPES = (
    DType("float32", 32, ge=0, tf=1),
    DType("float16", 16, ge=1, tf=19),
    DType("int8", 8, ge=2, tf=6),
    DType("int32", 32, ge=3, tf=3),
    DType("uint8", 8, ge=4, tf=4),
    DType("int16", 16, ge=6, tf=5),
    DType("uint16", 16, ge=7, tf=17),
    DType("uint32", 32, ge=8, tf=22),
    DType("int64", 64, ge=9, tf=9),
    DType("uint64", 64, ge=10, tf=23),
    DType("float64", 64, ge=11, tf=2),
    DType("bool", 8, ge=12, tf=10),
    DType("string", None, ge=13, tf=7),
    DType("dual_sub_int8", 8, ge=14),
    DType("dual_sub_uint8", 8, ge=15),
    DType("complex64", 64, ge=16, tf=8),
    DType("complex128", 128, ge=17, tf=18),
    DType("qint8", 8, ge=18, tf=11),
    DType("qint16", 16, ge=19, tf=15),
    DType("qint32", 32, ge=20, tf=13),
    DType("quint8", 8, ge=21, tf=12),
    DType("quint16", 16, ge=22, tf=16),
    DType("resource", 64, ge=23, tf=20),
    DType("string_ref", None, ge=24, tf=107),
    DType("dual", 40, ge=25),
    DType("variant", 64, ge=26, tf=21),
    DType("bfloat16", 16, ge=27, tf=14),
    DType("undefined", None, ge=28),
    DType("int4", 4, ge=29),
    DType("uint1", 1, ge=30),
    DType("int2", 2, ge=31),
    DType("uint2", 2, ge=32),
    DType("complex32", 32, ge=33, tf=24),
    DType("hifloat8", 8, ge=34),
    DType("float8_e5m2", 8, ge=35),
    DType("float8_e4m3fn", 8, ge=36),
    DType("float8_e8m0", 8, ge=37),
    DType("float6_e3m2", 6, ge=38),
    DType("float6_e2m3", 6, ge=39),
    DType("float4_e2m1", 4, ge=40),
    DType("float4_e1m2", 4, ge=41),
    DType("hifloat4", 4, ge=42),
    DType("hifloat4_scale", None, ge=43),
)
_GE_SPELLINGS = {"float32": "float", "float64": "double", "bfloat16": "bf16"}
_OUR_SPELLINGS = {upstream: ours for ours, upstream in _GE_SPELLINGS.items()} | {"half": "float16"}


class Numbering:
    """One way to read dtype words."""

    __slots__ = ("_dtypes", "_name", "_words", "_zero_is_unrecorded")

    def __init__(self, name: DTypeChoice, dtypes: Mapping[int, DType], *, zero_is_unrecorded: bool = False) -> None:
        self._name: DTypeChoice = name
        self._zero_is_unrecorded = zero_is_unrecorded
        self._words = MappingProxyType({dtype.name: word for word, dtype in dtypes.items()})
        self._dtypes = MappingProxyType({word: each for word, each in dtypes.items() if word or not zero_is_unrecorded})

    @property
    def name(self) -> DTypeChoice:
        """The numbering's name: ge, tf, mindspore or none."""
        return self._name

    @property
    def dtypes(self) -> Mapping[int, DType]:
        """The data type for each word."""
        return self._dtypes

    @property
    def words(self) -> Mapping[str, int]:
        """The word for each name."""
        return self._words

    def label(self, word: int) -> str | int | None:
        """The dtype's name, or None if it is not recorded, or else the word itself."""
        if word in self.dtypes:
            return self.dtypes[word].name
        if word == 0 and self._zero_is_unrecorded:
            return None
        return word

    def word(self, dtype: object) -> int:
        """The word for a name or a number."""
        name = read_dtype(dtype)
        if isinstance(name, int):
            return name
        if not self.words:
            raise RefusedError(f"the blob's dtype numbering is not known, so {name} has no number", argument="dtypes")
        if name not in self.words:
            raise RefusedError(f"the {self.name} numbering has no {name}")
        return self.words[name]

    def __reduce__(self) -> str:
        """Numberings are compared by identity, so a pickle or a copy refers to the one in this module."""
        return next(name for name, value in globals().items() if value is self)

    def __repr__(self) -> str:
        return f"<Numbering {self.name}>"


_GE = {dtype.ge: dtype for dtype in _DTYPES if dtype.ge is not None}
_TF = {dtype.tf: dtype for dtype in _DTYPES if dtype.tf is not None}
_TF_REFERENCES = {
    word + TF_REFERENCE: DType(f"{dtype.name}_ref", dtype.bits, None, word + TF_REFERENCE)
    for word, dtype in _TF.items()
    if word < TF_REFERENCE
}
_MINDSPORE = {word: dtype for word, dtype in _GE.items() if word <= 27} | {26: DType("unknown", None, None)}

GE = Numbering("ge", _GE)
TF = Numbering("tf", _TF_REFERENCES | _TF, zero_is_unrecorded=True)  # 0 stands for any type that TensorFlow lacks
MINDSPORE = Numbering("mindspore", _MINDSPORE)
NONE = Numbering("none", {})
GE_UNFILLED = Numbering("ge", _GE, zero_is_unrecorded=True)  # GE's CPU engine never writes the word
MINDSPORE_UNFILLED = Numbering("mindspore", _MINDSPORE, zero_is_unrecorded=True)
UNFILLED = (GE_UNFILLED, MINDSPORE_UNFILLED)
NUMBERINGS: dict[DTypeChoice, Numbering] = {numbering.name: numbering for numbering in (GE, TF, MINDSPORE, NONE)}


def read_dtype(value: object) -> str | int:
    """Our name for a dtype, however upstream spells it, or the number that `value` is."""
    if not (isinstance(value, str) and value.strip()[:1].isalpha()):
        return NUMBER.read_within(value, DTYPE_WORDS)
    base, reference, rest = value.strip().lower().removeprefix("dt_").removeprefix("ms_").partition("_ref")
    name = _OUR_SPELLINGS.get(base, base) + reference + rest
    if not any(name in numbering.words for numbering in NUMBERINGS.values()):
        raise BadValueError(f"expected a number or a dtype ({', '.join(GE.words)}), found {value!r:.60}")
    return name
