"""An oracle or a learner that behaves a little differently from the one behind it."""

from collections.abc import Callable
from typing import Any


class Altered:
    """An object with some of its methods replaced."""

    def __init__(self, original: Any, **methods: Callable[..., Any]) -> None:
        vars(self).update(methods, _original=original)

    def __getattr__(self, name: str) -> Any:
        if name == "_original":  # a copy is asked for attributes before it has any
            raise AttributeError(name)
        return getattr(self._original, name)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._original(*arguments, **keywords)


class Intercepted:
    """An object whose methods get `before(argument)`, and give `after(their name, answer)`."""

    def __init__(
        self,
        original: Any,
        before: Callable[[Any], Any] = lambda argument: argument,
        after: Callable[[str, Any], Any] = lambda name, answer: answer,
    ) -> None:
        self._original, self._before, self._after = original, before, after

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if not callable(member := getattr(self._original, name)):
            return member
        return lambda *arguments, **keywords: self._after(
            name, member(*map(self._before, arguments), **keywords)
        )

    def __call__(self, *arguments: Any) -> Any:
        return self._original(*map(self._before, arguments))
