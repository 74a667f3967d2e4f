"""The struct that hands a blob to a native kernel. It is not part of a blob, and is declared only for `explain`."""

import construct as cs
from construct import Int32ul, Int64ul

# In `construct`, what follows a * is a field's documentation. Here that is Huawei's name for the field.
PARAM_HEAD = cs.Struct(
    "params_length" / (Int32ul * "length"),
    "address_count" / (Int32ul * "ioAddrNum"),
    "blob_length" / (Int32ul * "extInfoLength"),
    "blob_address" / (Int64ul * "extInfoAddr"),
)
