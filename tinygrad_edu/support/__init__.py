"""Conversions, argument checks, tables and files. There is nothing to learn here."""
