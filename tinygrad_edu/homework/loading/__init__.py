"""Finding the classes and functions in what a student hands in."""
