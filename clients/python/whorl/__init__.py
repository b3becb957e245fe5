"""A typed client for every route of Whorl, on the standard library."""

from . import types
from ._client import Whorl
from ._error import WhorlError

__all__ = ["Whorl", "WhorlError", "types"]
