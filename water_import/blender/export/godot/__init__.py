"""The scene's water as a scene for Godot 4. `files` holds the scripts and shaders that go with it."""

from .scene import write_godot, write_godot_body

__all__ = ["write_godot", "write_godot_body"]
