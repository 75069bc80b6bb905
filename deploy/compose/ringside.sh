#!/bin/sh
# The `ringside` command inside the image.

# The engines' clients keep their settings under HOME, and only /tmp can be written.
export HOME=/tmp PYTHONPATH=/opt/ringside/backend/src
exec python -P -m ringside "$@"
