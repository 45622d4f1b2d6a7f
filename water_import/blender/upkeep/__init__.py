"""Keeps what we derive in step with what the artist does."""

from .edits import editing, query_water
from .handlers import stop_watching, watch
from .steps import catch_up

__all__ = ["catch_up", "editing", "query_water", "stop_watching", "watch"]
