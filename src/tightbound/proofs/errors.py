"""The two ways in which a proof comes to nothing."""


class NoProofError(Exception):
    """The statement is not modelled, or no proof of it was found. The message says which."""


class InvalidProofError(Exception):
    """A saved proof does not show what it says."""
