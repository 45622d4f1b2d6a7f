"""Plane and mesh geometry on numpy arrays."""
