from __future__ import annotations

from . import _native


class Maintenance:
    _handle: _native.TableHandle
