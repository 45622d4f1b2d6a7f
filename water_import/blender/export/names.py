"""Names that engines take as they are."""

import re

_NAME_LENGTH = 32
#: Godot makes a collider, a wheel or nothing at all of what is named so, even with a number after it.
_SUFFIX = (
    "(?:col|convcol|colonly|convcolonly|occ|occonly|navmesh|rigid|vehicle|wheel|noimp|loop|cycle|alpha|vcol)"
)
_GODOT_HINT = re.compile(rf"\$(?={_SUFFIX})|[-_.:@/\"%](?={_SUFFIX}[\d\s_.:@/\"%]*$)", re.IGNORECASE)


def plain_name(name: str) -> str:
    """A name fit for an engine's asset, and short enough for Blender to keep what is added to it."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:_NAME_LENGTH] or "Lake"


def without_godot_hint(name: str) -> str:
    """`Rock_col` becomes `Rock col`, which tells Godot nothing."""
    return _GODOT_HINT.sub(" ", name)
