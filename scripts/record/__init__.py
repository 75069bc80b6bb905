"""Makes the recordings that the site shows."""
