"""Semidefinite programs over the inner products of unknown vectors, with exact certificates."""
