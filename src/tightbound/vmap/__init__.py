"""Runs code that was written for one instance on a whole batch, as JAX's `vmap` does."""
