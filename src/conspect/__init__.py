"""Read a folder of documents once; then search, sort and mine it on your own machine."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from conspect.public import *  # noqa: F403
else:  # the names load on first use, so that a worker process imports only what its task needs

    def __getattr__(name):
        public = import_module("conspect.public")
        globals().update({each: getattr(public, each) for each in [*public.__all__, "__all__"]})
        if name not in globals():
            raise AttributeError(f"module 'conspect' has no attribute {name!r}")
        return globals()[name]

    def __dir__():
        return import_module("conspect.public").__all__
