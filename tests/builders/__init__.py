"""Writers of the games' file formats, for tests, benchmarks and the demo."""
