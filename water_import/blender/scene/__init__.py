"""The model as Blender collections, meshes and images."""
