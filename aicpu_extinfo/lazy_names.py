"""Importing takes longer than most jobs, so a package loads each public name when it is first used."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module


def load_lazily(package: str, homes: Mapping[str, str]) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`. `homes` gives each module's names. Those under "" are modules."""
    namespace = vars(sys.modules[package])

    def get(name: str) -> object:
        for module, names in homes.items():
            if name in names.split():
                home = import_module(f".{module or name}", package)
                return namespace.setdefault(name, getattr(home, name) if module else home)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    def list_names() -> list[str]:
        return sorted({*namespace["__all__"], *(name for name in namespace if name.startswith("__"))})

    return get, list_names
