from .parse.tally import ErrorLines as ErrorLines
from .report.incidents import Evidence as Evidence, Incident as Incident, group_alike as group_alike
from .report.matching import Match as Match, OpFinder as OpFinder
from .report.runs import Run as Run, group_runs as group_runs, seconds_between as seconds_between
from .search import Search as Search, find_incidents as find_incidents, is_wanted as is_wanted
from .tables.codes import CODES as CODES, Code as Code, code_named as code_named
