"""The checker. It uses the standard library alone, and nothing of the finder."""
