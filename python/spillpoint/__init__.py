"""Where does water stay (fill), and what is the least to cut so that it runs off (carve)?

A 1-D array is a profile, and a 2-D array a terrain. It may be a NumPy array or masked array, a
pandas Series, an xarray DataArray or a Dask array, and it is never changed.
"""

import inspect
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, Unpack, overload

from . import _arrays, _core, _labelled
from ._options import Array, Options, Verb, read_call

__all__ = ["Options", "carve", "cuts", "drains", "fill", "pools"]
__version__: str = _core.version

_Ground = TypeVar("_Ground")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _run(verb: Verb, z: Any, options: Options) -> Any:
    is_labelled = _arrays.is_a(z, "xarray", "DataArray")
    call = read_call(verb, options)
    result = (_labelled.run if is_labelled else _arrays.run_on_plain)(call, z)
    for message in dict.fromkeys(call.warnings):
        warnings.warn(message, stacklevel=3)
    return result


def _with_options_in_its_help(function: _Function) -> _Function:
    function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions\n-------\n{inspect.getdoc(Options)}"
    return function


@overload
def fill(z: Sequence[Any], **options: Unpack[Options]) -> Array: ...
@overload
def fill(z: _Ground, **options: Unpack[Options]) -> _Ground: ...
@_with_options_in_its_help
def fill(z: Any, **options: Unpack[Options]) -> Any:
    """The lowest draining surface that is nowhere below `z`, as an array of the same kind.

    On a Dask array it is lazy, and has the same chunks.

    >>> fill([3, 8, 7, 4, 6], depths=True)
    array([3, 4, 4, 4, 6])
    >>> fill([[5, 5, 5], [5, 1, 4], [5, 5, 5]])[1]
    array([5, 4, 4])
    """
    return _run("fill", z, options)


@overload
def carve(z: Sequence[Any], **options: Unpack[Options]) -> Array: ...
@overload
def carve(z: _Ground, **options: Unpack[Options]) -> _Ground: ...
@_with_options_in_its_help
def carve(z: Any, **options: Unpack[Options]) -> Any:
    """A draining surface that is nowhere above `z`, as an array of the same kind.

    It removes the least possible from a profile, and close to that from a terrain.

    >>> carve([10, 0, 9, 8])
    array([10,  0,  0,  0])
    >>> carve([4, 5, 1], distance=[0, 10, 20], min_slope=0.1)
    array([4., 3., 1.])
    """
    return _run("carve", z, options)


@_with_options_in_its_help
def drains(z: Any, **options: Unpack[Options]) -> bool:
    """Whether every cell has a path to an outlet that never rises.

    With `axis`, whether all the profiles do. A Dask array is computed, a few chunks at a time.

    >>> drains([9, 5, 5, 2]), drains([9, 5, 6, 2])
    (True, False)
    """
    return bool(_run("drains", z, options))


@_with_options_in_its_help
def pools(z: Any, **options: Unpack[Options]) -> Array:
    """A record for each pool that `fill` makes, largest first. `pandas.DataFrame` takes them.

    Each has `id`, `cells`, `level`, `max_depth`, `area` (on a profile, `length`), `volume`, and the
    places of its `lowest` point and its `spill` point.

    >>> pools([5, 1, 2, 4])[["cells", "level", "volume", "spill_index"]].tolist()
    [(2, 4.0, 5.0, 3)]
    """
    records: Array = _run("pools", z, options)
    return records


@_with_options_in_its_help
def cuts(z: Any, **options: Unpack[Options]) -> Array:
    """A record for each cut that `carve` makes, largest first. `pandas.DataFrame` takes them.

    Each has `id`, `cells`, `pit_height`, `max_depth`, `length`, `volume`, and the places of its
    `pit` and its `end`.

    >>> cuts([10, 0, 9, 8])[["cells", "volume", "pit_index"]].tolist()
    [(2, 17.0, 1)]
    """
    records: Array = _run("cuts", z, options)
    return records
