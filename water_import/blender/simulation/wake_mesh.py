from ..water.sheets import follow_edits

__all__ = ["follow_edits"]
