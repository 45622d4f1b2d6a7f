"""Operators, panels, menus and preferences."""
