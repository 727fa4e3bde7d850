"""A saved proof as a textbook page, and as a Lean file."""
