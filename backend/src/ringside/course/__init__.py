"""What an instructor chooses for a class, and the file that says so."""
