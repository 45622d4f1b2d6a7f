"""Grass for Fallout 4 and Skyrim plugins."""

from .creation import named, packed, record, sub

SCALES_EVENLY, LEANS = 0x2, 0x4


def grass(form, editor_id, percent=50, slopes=(0, 45), rule=0, distance=0, side=70.0, variety=0.2, flags=0):
    """Its model is `Meshes\\Tuft.nif`."""
    data = packed("DATA", "3BxH2xI4fB3x", percent, *slopes, distance, rule, side, variety, 0.1, 10, flags)
    return record("GRAS", form, named(editor_id), sub("MODL", "Tuft.nif"), data)


def grassy_texture(form, editor_id, *grasses):
    return record("LTEX", form, named(editor_id), *(packed("GNAM", "I", one) for one in grasses))
