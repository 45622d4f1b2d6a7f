"""Unreal Engine splines as lakes, from T3D text: an exported file, or what the editor copies."""

from .source import TextSource, open_source, recognises

__all__ = ["TextSource", "open_source", "recognises"]
