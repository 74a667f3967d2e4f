"""Which lines of a program tell of an error. No digit's value counts here, because the search sees each as 0."""

import re

# After a word such as "error", this shows that the word names a number: `validation error: 0.25`, `failed=0, passed=9`.
_NUMBER = r"""["']?[:= ] ?(?:\d+\.\d+(?![.\d])|\d(?:$|[,;|}]| \w+[:=]))"""

# Besides the plain words, there are the levels of glog (`W0713 06:02:00`), TensorFlow (`.194876: W `) and onnxruntime.
_LOWER_LEVEL = (
    r"\b(?:INFO|DEBUG|TRACE|NOTICE|EVENT|WARN|WARNING)\b|(?i:[\[=\"](?:info|debug|warn|warning)\b|warning: )|"
    r"\b[IW]\d{3,4} \d\d:|\d: [IW] |\[[IW][: ]"
)
_ERROR_LEVEL = r"\b(?:ERROR|FATAL|CRITICAL)\b|\bE\d{3,4} \d\d:|\d: [EF] |\[E[: ]"
# The word may end a name (`KeyError`), but not be a part of a path or an option (`/lib/error.py`, `--on-error`).
_ERROR_WORD = (
    r"(?i:(?<![/-])(?:error|exception|fatal|(?<![,;:] \d )fail(?:ed)?)|critical(?=\]))"
    rf"(?![A-Za-z_/=-]|\.\w|{_NUMBER})|\wError: \d$|错误|失败|\bwhat\(\):|\[Errno \d"
)
# A process that is killed cannot log an error. Its shell or its launcher reports that in other words.
_KILLED = r"\bKilled\b|Segmentation fault|core dumped|\bSIG[A-Z]{3,4}\b"
# A launcher may relay its child's errors at a level of its own: `[INFO] KeyError: 'mask'`.
_RELAYED = rf"E(?:RROR\]|(?<=\wE)(?:rror|xception)(?!{_NUMBER}): )"
_BETWEEN_TRACEBACKS = ("During handling of the above exception", "The above exception was the direct cause")


def is_error_line(text: str) -> bool:
    """The first level in a line counts, so `[INFO] level=ERROR` is no error."""
    first = re.search(f"(?P<lower_level>{_LOWER_LEVEL})|{_ERROR_LEVEL}|{_ERROR_WORD}|{_KILLED}", text)
    if not first or any(words in text for words in _BETWEEN_TRACEBACKS):
        return False
    return not first["lower_level"] or bool(re.search(_RELAYED, text))
