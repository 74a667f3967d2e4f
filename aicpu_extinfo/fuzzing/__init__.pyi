from .answers import Answer as Answer
from .causes import Cause as Cause
from .command import Command as Command
from .defects import Defect as Defect, Suggestion as Suggestion
from .examples import Example as Example, Update as Update
from .grouping import grouped as grouped
from .harness import Harness as Harness
from .oracle import Judge as Judge
from .runner import hunt as hunt
from .suggestions import with_suggestions as with_suggestions
from .symptoms import Symptom as Symptom
