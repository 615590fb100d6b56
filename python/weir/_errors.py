"""What weir raises and warns."""


class Error(Exception):
    """Any failure of weir. Raised itself when the machine is at fault, as with no compiler."""


class RefusedError(Error, ValueError):
    """The source or a step was refused, or `verify` found results that differ."""


class ArgumentError(Error, TypeError, ValueError):
    """A kernel, or a function of weir, was called wrongly. Nothing has been written."""


class WeirWarning(UserWarning):
    """A warning or a note about something that succeeded."""
