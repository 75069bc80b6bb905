"""A simulated class, for an operator to try their own installation with."""
