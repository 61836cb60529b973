"""Finding the packages that have taken the name of a solver's library."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

# For each library, a file that only the real one has, and where the real one comes from.
_LIBRARIES = {
    "spot": ("impl.py", "Spot comes from conda-forge"),
    "pysat": ("solvers.py", "PySAT is installed as python-sat"),
}


def impostors() -> Iterator[str]:
    """Describe each folder or file that would be imported in place of a library."""
    for name, (own_file, origin) in _LIBRARIES.items():
        if not (spec := find_spec(name)):
            continue
        place = Path(next(iter(spec.submodule_search_locations or ()), str(spec.origin)))
        if (place / own_file).exists():
            continue
        if any(place.parent.glob(f"{name}-*.dist-info")):  # pip has put it there.
            yield f"{place} is an unrelated package, as PyPI's '{name}' is; {origin}"
        else:
            remedy = "rename it, or keep its folder off Python's path"
            yield f"{place} is unrelated code that takes the name '{name}'; {remedy}"
