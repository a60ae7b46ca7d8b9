"""The one kind of failure that the store raises."""


class StoreError(Exception):
    """A failure with one of the protocol's codes."""

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details


def require(condition: object, message: str) -> None:
    if not condition:
        raise StoreError("INVALID_INPUT", message)
