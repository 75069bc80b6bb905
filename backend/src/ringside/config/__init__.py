"""The settings, from the environment and the course file."""
