"""What a run could compare, so that its report can say what "no findings" stands for."""

from collections import Counter


class Tally:
    """Counted while a parser's answers are judged."""

    def __init__(self) -> None:
        self.accepted = 0  # blobs that the parser accepted, and rightly so
        self.values = 0
        self.updates = 0
        self.refusals: Counter[str] = Counter()  # why `patch` gave no result to compare with
        self.unknown_fields: set[str] = set()  # names that the parser printed
        self.records_read: set[str] = set()  # the parser printed one of their values, changed them or checked them
