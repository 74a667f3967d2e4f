"""Everything that the library raises on purpose."""


class ExtInfoError(ValueError):
    """The base of our errors. `offset` is the byte at fault, where there is one."""

    def __init__(self, message: str, offset: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.offset = offset

    def __str__(self) -> str:
        return self.message if self.offset is None else f"offset {self.offset}: {self.message}"


class FaultyError(ExtInfoError):
    """A blob, or its JSON or text form, is not well formed."""


class RefusedError(ExtInfoError):
    """The request is well formed, but does not apply to this blob."""


class BadValueError(ExtInfoError):
    """An argument makes no sense, whatever the blob."""


class UnreadableError(ExtInfoError):
    """The input is damaged, past a limit, or of a kind that gives no answer."""
