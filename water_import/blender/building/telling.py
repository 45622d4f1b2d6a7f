"""What an import kept of the artist's, and what it removed, in the report's words."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bpy.types import Object

from ...model import Report, tags
from ..data.objects import is_local
from ..data.stamps import STAMP

_MOST_WARNINGS, _MOST_NAMES = 20, 8


@dataclass
class Outcome:
    """Each list holds names."""

    #: What stays in the place of the game's version.
    kept: list[str] = field(default_factory=list)
    #: What an earlier release made, and so may or may not have been changed.
    unproved: list[str] = field(default_factory=list)
    #: What the artist has moved or tuned, where the game has nothing new.
    adjusted: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    #: What comes from another file, or would lose what a damaged record hides.
    linked: list[str] = field(default_factory=list)
    spared: list[str] = field(default_factory=list)
    #: What the game no longer has: the artist's, the water that was removed, and how many other objects were.
    orphans: list[str] = field(default_factory=list)
    removed_water: list[str] = field(default_factory=list)
    removed_others: int = 0

    @property
    def has_edits(self) -> bool:
        """Whether taking the game's version would change anything."""
        return bool(self.kept or self.unproved or self.adjusted or self.left_out or self.orphans)

    def keep(self, obj: Object) -> None:
        """Note an object that stays in place of the game's. Placements are named by their mesh."""
        name = obj.data.name if obj.data.users > 1 else obj.name
        if not is_local(obj):
            self.linked.append(name)
        else:
            (self.kept if obj.data.get(STAMP) or tags.DESIGN in obj else self.unproved).append(name)

    def tell(self, report: Report) -> None:
        for names, cause in (
            (self.kept, "was kept as you changed it, in place of the game's version"),
            (self.unproved, "was kept, since it is from an earlier release and you may have changed it"),
            (self.linked, "comes from another file, and so was left as it is"),
            (
                self.spared,
                "was not found whole in the game's files, but stays since a damaged record may be why",
            ),
            (self.orphans, "is no longer in the game's files, but stays since you have changed it"),
            (self.removed_water, "is no longer in the game's files, and was removed"),
        ):
            unique = list(dict.fromkeys(names))
            for name in unique[:_MOST_WARNINGS]:
                report.warn(cause, place=name)
            if others := unique[_MOST_WARNINGS:]:
                report.warn(f"each {cause}", place=_listed(others))
        if self.left_out:
            report.warn(
                f"what you deleted, joined or made editable was not added again: {_listed(self.left_out)}"
            )
        if self.adjusted:
            report.counts[f"things kept as you moved or tuned them ({_listed(self.adjusted)})"] = len(
                self.adjusted
            )
        if self.removed_others:
            report.counts["objects removed, since the game's files no longer hold them"] += (
                self.removed_others
            )


def _listed(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - _MOST_NAMES:,} more" if len(unique) > _MOST_NAMES else ""
    return ", ".join(unique[:_MOST_NAMES]) + more
