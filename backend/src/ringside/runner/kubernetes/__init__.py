"""Runs one job as a Kubernetes Job."""
