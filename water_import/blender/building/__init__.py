"""The model into the scene, and again."""
