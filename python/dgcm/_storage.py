"""Pickles. Every public object is stored as ``restore(kind, version, plain data)``.

Plain data is builtins, arrays, other public objects and whatever the user passed in. It names no
private class, so only the name of `restore` is frozen. To change what a class stores, raise
`VERSION`, add a step to `_upgraded`, and store a new fixture with tests/stored_objects.py.
"""

from __future__ import annotations

import functools
import inspect
import operator
import pickle
import sys
from typing import Any, ClassVar, TypeAlias

from dgcm import _migration

VERSION = 4

Plain: TypeAlias = dict[str, Any]

_CLASSES: dict[str, type[Stored]] = {}


class Stored:
    """Pickles and copies as its public attributes, unless it overrides the two plain methods.

    `_kind` is the public name, below `dgcm`, of the class or of the function that makes it.
    """

    __slots__ = ()
    _kind: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_kind" in vars(cls):
            _CLASSES[cls._kind] = cls

    def _to_plain(self) -> Plain:
        """An override adds each private attribute under its name without the underscore."""
        return {k: v for k, v in self._attributes().items() if not k.startswith("_")}

    def _from_plain(self, data: Plain) -> None:
        """Fills a blank object. A parameter that is newer than `data` takes its default."""
        for name, value in (_defaults(self._kind) | data).items():
            object.__setattr__(self, name, value)

    def _attributes(self) -> dict[str, Any]:
        slots: tuple[str, ...] = self.__slots__
        return {name: getattr(self, name) for name in slots} | getattr(self, "__dict__", {})

    def __reduce__(self) -> tuple[Any, ...]:
        data = self._to_plain()
        kind = self._kind if type(self) is _CLASSES[self._kind] else type(self)
        # What a subclass or scikit-learn attached can refer back to this object, so it is set
        # afterwards.
        attached = {k: v for k, v in self._attributes().items() if k.removeprefix("_") not in data}
        return restore, (kind, VERSION, data), (attached,) if attached else None

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple):
            vars(self).update(*state)
        else:
            # Version 1 had no `restore`: its pickles make a blank object and hand it their state.
            self._from_plain(_upgraded(self._kind, 1, state))


def restore(kind: str | type[Stored], version: int, data: Any) -> Stored:
    """Rebuilds a pickled object. `kind` is a class only for a user's own subclass."""
    if version > VERSION:
        raise pickle.UnpicklingError(
            f"this {kind} was stored by a later dgcm, in format {version}, and this one reads "
            f"formats up to {VERSION}; upgrade dgcm to open it"
        )
    blank = object.__new__(_class_of(kind) if isinstance(kind, str) else kind)
    blank._from_plain(_upgraded(blank._kind, version, data))
    return blank


def _upgraded(kind: str, version: int, data: Any) -> Plain:
    plain = _migration.from_version_1(kind, data) if version == 1 else dict(data)
    plain = _migration.from_version_2(kind, plain) if version <= 2 else plain
    return _migration.from_version_3(kind, plain) if version <= 3 else plain


def _public(name: str) -> Any:
    """As pickle itself finds a name. Estimators and adapters load when they are asked for."""
    try:
        return operator.attrgetter(name)(sys.modules["dgcm"])
    except AttributeError:
        raise pickle.UnpicklingError(f"this dgcm has no {name}; upgrade it to open this") from None


def _class_of(kind: str) -> Any:
    named = _public(kind)
    return _CLASSES.get(kind, named)


@functools.cache
def _defaults(kind: str) -> Plain:
    parameters = inspect.signature(_CLASSES[kind]).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


_migration.register_old_modules(_class_of)
