"""Game water for Blender. `decode` needs no Blender; `blender` builds the scene."""
