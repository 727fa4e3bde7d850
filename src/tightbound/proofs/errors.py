"""The ways in which a proof comes to nothing."""


class NoProofError(Exception):
    """The statement is not modelled, or no proof of it was found. The message says which."""


class PoleError(NoProofError):
    """The weights that were found are infinite at a closed end of a range."""


class InvalidProofError(Exception):
    """A saved proof does not show what it says."""
