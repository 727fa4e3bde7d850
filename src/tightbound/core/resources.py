"""How much time and memory a user's code may take."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    seconds: float = 30.0  # for one run of an algorithm on one instance
    gigabytes: float = 4.0  # for one worker process, with those that it starts
