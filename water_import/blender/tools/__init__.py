"""What an artist does with water once it is in the scene."""
