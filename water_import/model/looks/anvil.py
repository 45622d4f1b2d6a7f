"""What the decoders of the two Ubisoft games and the formulas of their scenery agree on."""

#: A mesh's UV maps. Each holds the stored UVs under one of its material's transforms.
UV_MAPS = ("uv", "uv_2", "uv_3", "uv_4")


def uv_switch(slot: str, uv_map: str) -> str:
    """The switch of a look which says that the texture of this slot lies on this UV map."""
    return f"{slot} on {uv_map}"


def clamp_switch(slot: str, axis: str) -> str:
    """The switch of a look which says that the texture of this slot does not repeat along `U` or `V`."""
    return f"{slot} clamped along {axis}"
