"""The map of a world's water, from which an artist chooses an area."""
