"""What a statement and a run are."""
