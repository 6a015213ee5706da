"""What tilesat raises. A rejected config is a result, never an exception."""


class TilesatError(Exception):
    """The base of all that tilesat raises. On its own: bad input, with its place and cause."""


class UnsupportedError(TilesatError):
    """The question is sound, but about something that tilesat does not model."""


class UndecidedError(TilesatError):
    """The answer is unknown: the solver ran out of time, or a fact about the device is missing."""
