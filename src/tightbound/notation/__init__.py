"""Writes statements and formulas as a textbook would."""
