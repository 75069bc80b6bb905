"""`npm run bench`: measures each target on this machine. Run nothing else meanwhile."""

import sys

from bench.report import main

sys.exit(main(sys.argv[1:]))
