"""For set-up, which cannot read TOML: checks the settings, and prints the site's base path.

With --bpf it prints whether the eBPF lab is on instead, as 1 or 0.
"""

import sys

from ringside.catalogue import load_catalogue
from ringside.course.offer import offered
from ringside.errors import StartError
from ringside.settings import load_settings

if __name__ == "__main__":
    try:
        settings = load_settings()
        offered(load_catalogue(settings.labs_dir), settings)
    except StartError as error:
        sys.exit(str(error))
    print(int(settings.enable_bpf) if "--bpf" in sys.argv else settings.base_path)
