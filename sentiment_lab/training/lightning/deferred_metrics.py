"""Importing only as much of torchmetrics as Lightning needs, until someone asks for more.

Its `__init__.py` imports every metric, and for them `scipy.signal` and, if it is installed,
transformers. That is a third of Lightning's import. Here the file is put off, and nothing is hidden
from the library, so all of it still works.
"""

import logging
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# What Lightning and this package take from it, and the modules that define those names.
_NEEDED = {
    "__version__": "__about__",
    "Metric": "metric",
    "MetricCollection": "collections",
    "CatMetric": "aggregation",
}


class DeferredMetrics:
    """A finder for `sys.meta_path`."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """The usual spec of torchmetrics, with another loader. None for any other module."""
        if name == "torchmetrics" and (spec := PathFinder.find_spec(name)):
            spec.loader = _Loader(name, str(spec.origin))
            return spec
        return None


class _Loader(SourceFileLoader):
    def exec_module(self, package: ModuleType) -> None:
        names = vars(package)
        names["_logger"] = logging.getLogger("torchmetrics")  # its modules import this
        import_module("torchmetrics.utilities")  # first, since it and `metric` import each other
        for name, home in _NEEDED.items():
            names[name] = getattr(import_module(f"torchmetrics.{home}"), name)

        def finish(name: str) -> Any:
            del names["__getattr__"]
            SourceFileLoader.exec_module(self, package)
            return getattr(package, name)

        names["__getattr__"] = finish
