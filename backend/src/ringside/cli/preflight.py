"""For set-up, which cannot read TOML: checks the settings, and prints the site's base path.

With --bpf it prints whether the eBPF lab is on instead, as 1 or 0.
"""

import sys

from ringside.catalogue.loading import load_catalogue
from ringside.classroom.course_file import load_checked_settings, plan_of
from ringside.errors import StartError

if __name__ == "__main__":
    try:
        settings = load_checked_settings()
        plan_of(load_catalogue(settings.labs_dir), settings)
    except StartError as error:
        sys.exit(str(error))
    print(int(settings.enable_bpf) if "--bpf" in sys.argv else settings.base_path)
