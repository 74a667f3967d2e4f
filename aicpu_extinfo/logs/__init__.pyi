from .job import OtherErrors as OtherErrors
from .parse.events import Quote as Quote
from .read.entries import Evidence as Evidence
from .report.incidents import Incident as Incident, group_alike as group_alike
from .report.matching import OpFinder as OpFinder, OpMatch as OpMatch
from .report.runs import Run as Run, in_order as in_order, seconds_between as seconds_between
from .search import Search as Search, find_incidents as find_incidents
from .tables.codes import CODES as CODES, Code as Code, code_named as code_named, code_names as code_names
from .tables.vocabulary import shape_of as shape_of
