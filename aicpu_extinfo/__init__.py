"""Read, check and edit the AICPU ext-info blobs of Huawei's Ascend stack.

Start with `read` for any file and `check` for files and folders. Models, logs, memory dumps and fuzzing are in the
modules `om`, `logs`, `scanning`, `strategies` and `fuzzing`.
"""

from lazy_loader import attach_stub

__version__ = "0.5.0"

# Importing takes longer than most jobs, so each name in __init__.pyi is loaded when it is first used.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
