"""Reads and validates the JSON lines that a lab writes on its stdout."""
