"""Saves the courses' indexes."""

from tightbound.suite.catalogue import save_index

if __name__ == "__main__":
    save_index("tightbound.bounds")
    save_index("tightbound.bounds.literature")
