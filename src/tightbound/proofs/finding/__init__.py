"""Finds potentials and weights. Nothing here is trusted."""
