"""Explaining the failures that CANN logged, and quoting the rest of a job's logs. Each stage uses those below it.

report/      failures -> incidents, advice and runs
correlate/   events -> failures
parse/       entries -> events
quotes/      lines -> tracebacks, error lines and last lines
read/        files -> lines and entries
tables/      engines, fields, patterns and codes

`search` does all of it, over files and pipes.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
