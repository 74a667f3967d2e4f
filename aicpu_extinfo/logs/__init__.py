"""Finding what failed first in the logs of a job, where, and why.

lines, entries, headers        the structure: which lines matter, who logged them and when
facts, wordings, codes         tables of what the words mean, and `engines` of what can fail
messages, clues                one entry, read with those tables
gathering, joining             clues into drafts, and drafts into failures, machine by machine
incident, advice, runs         the answer
search, job                    all of it, over files and pipes
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
