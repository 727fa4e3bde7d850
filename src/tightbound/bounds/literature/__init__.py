"""Published rates of first-order methods, each with its source."""
