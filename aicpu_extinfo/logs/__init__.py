"""Finding what failed first in the logs of a job, where, and why.

- `lines`, `entries` and `headers` find the structure: which lines matter, and who logged them when.
- `engines`, `facts`, `wordings` and `codes` are the tables of what the words mean.
- `reading` turns entries into events with those tables.
- `gathering` folds events into candidates, and `joining` puts one machine's candidates together into failures.
- `incident`, `advice` and `runs` make the answer.
- `search` and `job` do all of it, over files and pipes.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
