"""Paths, the one writer of files, PNG, and the standard streams. Nothing here knows water."""
