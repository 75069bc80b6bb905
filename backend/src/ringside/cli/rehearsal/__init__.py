"""`ringside rehearse`: simulated students who try a host before a lecture does."""
