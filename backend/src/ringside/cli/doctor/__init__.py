"""`ringside doctor`: checks what this host can run, and names the fix for the rest."""
