"""The runner for Podman and Docker."""
