"""Runs one job in one hardened container."""
