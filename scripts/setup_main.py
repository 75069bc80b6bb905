"""Runs on the user's own Python, which may be old and have neither pip nor venv."""

import sys

OLDEST_PYTHON = (3, 9)

if __name__ == "__main__":
    if sys.version_info[:2] < OLDEST_PYTHON:
        sys.exit("Ringside's set-up needs Python 3.9 or later as python3: install a newer one.")

    from bootstrap.tasks import main

    sys.exit(main(sys.argv[1], sys.argv[2:]))
