"""Match an import's pieces with what the scene has and once had, so that nothing comes twice.

An object that the artist has changed or deleted keeps its claim, and the pieces are cut round it. One that is
still ours gives way: it carries on as a new piece, loses the part that they cover, or goes.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from bpy.types import Object

from ...model import Body
from ..data.checksums import checksum
from ..water import door
from ..water.claims import CLAIM, Claim
from ..water.identity import LEVEL
from ..water.record import world_key, world_of
from ..water.stack import Stage
from .covering import Cover
from .judging import Judge, stages_asked_for
from .pieces import REST, Piece


@dataclass(eq=False)
class Earlier:
    """Water or ground that an earlier import brought. Without an object, the artist has deleted it."""

    key: str
    world: str
    claim: Claim
    obj: Object | None
    #: The new pieces that lie on it.
    pieces: list[Piece]
    #: Whether the artist has worked on it, so that it must not simply go.
    is_worked_on: bool = False

    @property
    def rest(self) -> Claim:
        """What no new piece covers."""
        rest = self.claim
        for piece in self.pieces:
            rest = rest.less(piece.whole_claim)
        return rest

    def is_like(self, piece: Piece) -> bool:
        """Whether both are joined or neither, and they have one level of detail."""
        levels = {key.partition(LEVEL)[2] for key in (self.key, piece.key)}
        return self.claim.is_joined == piece.whole_claim.is_joined and len(levels) == 1

    @property
    def is_matched(self) -> bool:
        """Whether one piece stands for just what it does."""
        piece, *others = self.pieces
        return not (others or self.rest or piece.whole_claim.less(self.claim)) and self.is_like(piece)


@dataclass
class Matches:
    #: Each piece that the scene is to have, with the object that carries on as it.
    pieces: dict[Piece, Object | None] = field(default_factory=dict)
    #: For a new piece, the object that it is cut from, and whose modifiers it takes.
    parents: dict[Piece, Object] = field(default_factory=dict)
    #: Objects that lose a part of their claim, with what is left of it.
    cut: dict[Object, Claim] = field(default_factory=dict)
    #: Objects that new pieces cover, and those that no piece has to do with.
    covered: list[Object] = field(default_factory=list)
    absent: list[Object] = field(default_factory=list)
    #: Objects that stay in the place of new pieces: as the artist's, or for what damage kept from being read.
    kept: list[Object] = field(default_factory=list)
    spared: list[Object] = field(default_factory=list)
    #: Objects that the artist gives up and whose extent changes, so that no baked flow fits them.
    unbaked: list[Object] = field(default_factory=list)
    #: The names of pieces that were left out, in whole or in part, since the artist has deleted them.
    left_out: list[str] = field(default_factory=list)


class Matcher:
    """`objects` are the scene's, by key. `deleted` is the rest of its record, and loses what is restored."""

    def __init__(
        self, game: str, objects: dict[str, Object], deleted: dict[str, dict[str, str]], judge: Judge
    ) -> None:
        self._game, self._objects, self._deleted, self._judge = game, objects, deleted, judge
        self._matches = Matches()

    def match(self, pieces: Sequence[Piece]) -> Matches:
        matches, unmatched, others = self._matches, dict(self._objects), []
        # Nearly all pieces stand only for themselves, and need no more than their key.
        for piece in pieces:
            if piece.claim is None and piece.key in unmatched:
                matches.pieces[piece] = unmatched.pop(piece.key)
            elif piece.claim is not None or isinstance(piece.placed, Body):
                others.append(piece)
            elif self._stays_deleted(piece):
                matches.left_out.append(piece.placed.name)
            else:
                matches.pieces[piece] = None
        earlier = self._overlapped(unmatched, others)
        overlapped = {one.obj for one in earlier}
        matches.absent = [obj for obj in unmatched.values() if obj not in overlapped]

        staying = self._deletions(earlier)
        staying += self._holding([one for one in earlier if one.obj])
        rests: dict[Piece, Piece | None] = {piece: piece for piece in others}
        for one in staying:
            for piece in one.pieces:
                rests[piece] = rests[piece] and rests[piece].without(one.claim)
        heirs = self._give_way([one for one in earlier if one.obj and one not in staying], rests)

        leaving = {*(one.obj for one in heirs.values()), *matches.covered}
        taken = {key for key, obj in unmatched.items() if obj not in leaving}.union(*self._deleted.values())
        for piece, rest in rests.items():
            heir = heirs.get(piece)
            if rest and not (heir and heir.is_matched):
                rest = self._judge.uncovered(rest)
            if rest is None:
                continue
            if rest.key in taken:
                unique = f"{rest.placed.id}{REST}{checksum(str(rest.whole_claim)):08x}"
                rest = replace(rest, placed=replace(rest.placed, id=unique))
            matches.pieces[rest] = heir.obj if heir else None
            if parent := matches.parents.pop(piece, None):
                matches.parents[rest] = parent
        return matches

    def _stays_deleted(self, piece: Piece) -> bool:
        world = world_key(self._game, piece.placed.world)
        if world in self._judge.restored_worlds:
            self._deleted.get(world, {}).pop(piece.key, None)
        return piece.key in self._deleted.get(world, ())

    def _overlapped(self, objects: dict[str, Object], pieces: Sequence[Piece]) -> list[Earlier]:
        """What lies under these pieces."""
        by_body, by_layer = defaultdict(list), defaultdict(list)
        for piece in pieces:
            for body in piece.whole_claim.bodies:
                by_body[body].append(piece)
            if piece.whole_claim.grid:
                by_layer[world_key(self._game, piece.placed.world), piece.layer].append(piece)
        present = ((key, obj.get(CLAIM), obj, "") for key, obj in objects.items())
        deleted = (
            (key, text, None, world) for world, own in self._deleted.items() for key, text in own.items()
        )
        found = []
        for key, text, obj, world in chain(present, deleted):
            if not text and key.partition(LEVEL)[0] not in by_body:
                continue
            claim, world = Claim.parse(text) if text else Claim(members={key: 0}), world or world_of(obj)
            if claim.is_joined and not claim:
                claim = _all_of(
                    claim.layer, [p for p in pieces if world_key(self._game, p.placed.world) == world]
                )
            near = chain(by_layer[world, claim.layer], *(by_body.get(body, ()) for body in claim.bodies))
            if over := [piece for piece in dict.fromkeys(near) if claim.meets(piece.whole_claim)]:
                found.append(Earlier(key, world, claim, obj, over))
        return found

    def _deletions(self, earlier: Sequence[Earlier]) -> list[Earlier]:
        """Those that the artist has deleted, as far as they are not to come back."""
        judge, deleted = self._judge, [one for one in earlier if one.obj is None]
        restored = [one for one in deleted if one.world in judge.restored_worlds]
        if restored := [one for one in restored if not judge.is_made_editable(one.key)]:
            leaving = {*self._matches.pieces.values(), *filter(judge.is_asked_for, self._matches.absent)}
            leaving |= {one.obj for one in earlier if one.obj and self._goes_whole(one)}
            cover = judge.artists_water(leaving)
            for one in restored:
                self._restore(one, cover)
        self._matches.left_out += [piece.placed.name for one in deleted for piece in one.pieces]
        return deleted

    def _restore(self, one: Earlier, cover: Cover) -> None:
        """Bring back deleted water under the new pieces, except where the artist's water lies."""
        for piece in one.pieces:
            covered = cover.of(piece, self._judge.frame_of(piece.placed.world))
            one.claim = one.claim.less(piece.whole_claim.less(covered))
        one.pieces = [piece for piece in one.pieces if one.claim.meets(piece.whole_claim)]
        record = self._deleted[one.world]
        if not one.claim:
            del record[one.key]
        elif record[one.key]:
            record[one.key] = str(one.claim)

    def _holding(self, earlier: Sequence[Earlier]) -> list[Earlier]:
        """Those of the scene's objects that keep their claim."""
        judge, changing = self._judge, [one for one in earlier if not one.is_matched]
        edited = door.artists_among([one.obj for one in changing if not judge.is_given_up(one.obj)])
        inheriting: set[Piece] = set()
        holding = []
        for one in changing:
            if judge.is_damaged and one.rest and self._goes_whole(one):
                self._matches.spared.append(one.obj)
                holding.append(one)
            elif not self._can_give_way(one, one.obj in edited, inheriting):
                self._matches.kept.append(one.obj)
                holding.append(one)
        return holding

    def _goes_whole(self, one: Earlier) -> bool:
        """Whether the new pieces cover it, or what they lack of it has left the game."""
        is_same = not one.claim.is_joined and any(piece.key == one.key for piece in one.pieces)
        return is_same or not one.rest or self._judge.is_asked_for(one.obj)

    def _can_give_way(self, one: Earlier, is_edited: bool, inheriting: set[Piece]) -> bool:
        """Any work on it must go on in the pieces over it, each of which can take that of one object only."""
        obj, judge = one.obj, self._judge
        if not one.claim.grid and not self._goes_whole(one) and not _has_faces_of(obj, one.claim):
            return False
        if judge.is_given_up(obj):
            one.is_worked_on = bool(stages_asked_for(obj))
            self._matches.unbaked.append(obj)
            return True
        if not all(judge.may_replace(obj, piece) for piece in one.pieces):
            return False
        is_edited = is_edited or any(judge.own_materials(obj, piece) for piece in one.pieces)
        # New water must not join water that the artist has hidden.
        if obj.hide_get() or (is_edited and (obj.hide_render or not obj.visible_get())):
            return False
        stages = stages_asked_for(obj)
        # A baked flow takes the place of the whole surface, which therefore must keep its extent.
        if Stage.FLOW in stages:
            return False
        if not is_edited and not stages:
            return True
        # Waves belong to the whole sea, and so reach its pieces from any one of them.
        if not is_edited and stages == {Stage.WAVES} and inheriting.issuperset(one.pieces):
            return True
        if is_edited and (len(one.pieces) > 1 or not self._goes_whole(one)):
            return False
        if not all(map(one.is_like, one.pieces)) or not inheriting.isdisjoint(one.pieces):
            return False
        inheriting.update(one.pieces)
        one.is_worked_on = True
        return True

    def _give_way(
        self, earlier: Collection[Earlier], rests: dict[Piece, Piece | None]
    ) -> dict[Piece, Earlier]:
        """Cut, cover or hand on each earlier object. Returns those that carry on as pieces."""
        matches, heirs = self._matches, {}
        for one in sorted(earlier, key=lambda one: (not one.is_worked_on, not one.is_matched)):
            free = [p for p in one.pieces if rests[p] and one.is_like(p) and p not in heirs]
            free = [piece for piece in free if piece not in matches.parents]
            free.sort(key=lambda piece: (piece.key != one.key, -len(piece.whole_claim)))
            if not self._goes_whole(one):
                matches.cut[one.obj] = one.rest
            elif free:
                heirs[free.pop(0)] = one
            else:
                matches.covered.append(one.obj)
            if one.is_worked_on:
                matches.parents |= dict.fromkeys(free, one.obj)
        return heirs


def _has_faces_of(obj: Object, claim: Claim) -> bool:
    """Whether a joined mesh still has the faces of its members.

    Only the order of its faces tells the members of a joined mesh apart.
    """
    return len(obj.data.polygons) == sum(claim.members.values())


def _all_of(kind: str, pieces: Sequence[Piece]) -> Claim:
    """An earlier release did not record what it joined, so that stands for all of its kind."""
    keys = (key for piece in pieces if piece.layer == kind for key in piece.whole_claim.members)
    return Claim(kind, members=dict.fromkeys(keys, 0), is_joined=True)
