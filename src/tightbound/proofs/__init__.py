"""Proofs for every horizon: read from the code, found by a solver, and checked without one."""
