from .quotes.quoter import QuotedLog as QuotedLog
from .quotes.tally import Quote as Quote
from .read.entries import Evidence as Evidence
from .report.incidents import Incident as Incident
from .report.matching import OpFinder as OpFinder, OpMatch as OpMatch
from .report.runs import Run as Run
from .search import Search as Search, find_incidents as find_incidents
from .tables.codes import Code as Code, code_named as code_named
