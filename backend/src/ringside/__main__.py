import sys

from ringside.cli.main import main

sys.exit(main())
