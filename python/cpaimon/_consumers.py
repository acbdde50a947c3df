from __future__ import annotations

from . import _native
from ._arguments import flatten, text, whole_number
from ._errors import NotFoundError
from ._request import table_options


class Consumers:
    _handle: _native.TableHandle

    def set_consumer(self, name: str, snapshot: int, *, branch: str | None = None) -> None:
        """Creates or moves a consumer, so that it reads this snapshot next. Expiry keeps that and all later ones."""
        self._change_consumer(name, whole_number("snapshot", snapshot, 1), branch)

    def delete_consumer(self, name: str, *, branch: str | None = None, if_exists: bool = False) -> None:
        """Deletes a consumer, which then no longer holds expiry back."""
        try:
            self._change_consumer(name, 0, branch)
        except NotFoundError:
            if not if_exists:
                raise

    def _change_consumer(self, name: str, next_id: int, branch: str | None) -> None:
        options = flatten(table_options(None, None, None, None, branch))
        _native.change_consumer(self._handle, text("name", name), next_id, options, _native.new_monitor())
