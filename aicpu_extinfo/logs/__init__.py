"""Finding what failed first in the logs of a job, where, and why. Each stage has a folder, and uses those below it.

report/      failures -> incidents, advice and runs
correlate/   events -> failures
parse/       entries -> events
read/        files -> entries
tables/      engines, fields, patterns and codes

`search` and `job` do all of it, over files and pipes.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
