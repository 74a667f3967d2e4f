from .codes import CODES as CODES, Code as Code, code_named as code_named
from .incident import Evidence as Evidence, Incident as Incident, group_alike as group_alike
from .matching import Match as Match, OpFinder as OpFinder
from .search import (
    Search as Search,
    find_failures as find_failures,
    find_failures_in_file as find_failures_in_file,
    find_incidents as find_incidents,
)
