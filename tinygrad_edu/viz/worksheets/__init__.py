"""Questions to work by hand on paper, with their keys."""
