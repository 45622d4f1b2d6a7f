"""The only package that needs Blender."""
