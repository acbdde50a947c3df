from __future__ import annotations

from . import _native


class Checking:
    _handle: _native.TableHandle
