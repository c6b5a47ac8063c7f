"""Checking in a child process, and the grades of a whole class."""
