from .parallel import on_processes as on_processes
from .streams import (
    STDIN as STDIN,
    Stamp as Stamp,
    name_of as name_of,
    open_binary as open_binary,
    stamp_of as stamp_of,
)
