from __future__ import annotations

from . import _native


class Modification:
    _handle: _native.TableHandle
