"""Finding AICPU failures in the runtime's logs."""

from .failure import Failure
from .reader import find_failures, find_failures_in_file

__all__ = ["Failure", "find_failures", "find_failures_in_file"]
