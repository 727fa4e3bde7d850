"""From a statement and its code to a theory. What is not fully modelled is refused."""
