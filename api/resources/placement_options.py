"""The options that a placement stores: those of a list's body, whichever they are."""

from collections.abc import Mapping
from typing import Any

import marshmallow as ma

from api.resources.list_schemas import BodyOptions


class _LoadedOptions(BodyOptions):
    class Meta:
        exclude = ("placement", "model")  # a version expires, and every list of the placement would then fail


_LOADER = _LoadedOptions()


def load(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Turn a placement's JSON into fields of `Options`."""
    return dict(_LOADER.load(stored))


class PlacementOptions(_LoadedOptions):
    """Checks the options, and leaves them as the JSON that they came in."""

    @ma.post_load(pass_original=True)
    def _as_given(self, options: dict[str, Any], given: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        return given

    def dump(self, obj: Any, *, many: bool | None = None) -> Any:
        return obj
