"""Decides which run goes next, and takes each run from its request to its outcome."""
