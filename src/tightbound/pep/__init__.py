"""Performance estimation: worst cases as semidefinite programs, with exact certificates."""
