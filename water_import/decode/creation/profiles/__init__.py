"""What differs between the engine's games. The rest of the decoder asks a profile, never a game's key."""

from .fallout4 import FALLOUT4
from .profile import Edition, GameProfile
from .skyrim import SKYRIM

PROFILES = {profile.key: profile for profile in (FALLOUT4, SKYRIM)}

__all__ = ["FALLOUT4", "PROFILES", "SKYRIM", "Edition", "GameProfile"]
