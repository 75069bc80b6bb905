"""The HTTP API, and the site beside it."""
