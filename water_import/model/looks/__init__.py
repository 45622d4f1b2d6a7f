"""The values that each game's water shader takes, one module per game."""
