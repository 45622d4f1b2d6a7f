"""Between the scene and `simulate`: waves, the query, and the bakes that use it."""
