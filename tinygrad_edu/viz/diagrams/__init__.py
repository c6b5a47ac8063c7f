"""A graph or a network as a picture, and a backward pass as steps."""
