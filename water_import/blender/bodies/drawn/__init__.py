"""What lakes and rivers share: a curve that the artist edits, a surface made from it, and carved ground."""

from .body import DrawnBody, drawn_in

__all__ = ["DrawnBody", "drawn_in"]
