"""`ringside instructor`: the link to the instructor's page."""

from ringside.cli.exit_codes import ExitCode
from ringside.config.settings import Settings
from ringside.errors import StartError
from ringside.installation import Installation


def instructor(settings: Settings, *, new: bool) -> ExitCode:
    installation = Installation(settings.data_dir)
    secret = installation.instructor_secret()
    # A secret made in the wrong folder would look right, and open nothing.
    if secret is None and not (new and installation.database.exists()):
        raise StartError(
            f"{settings.data_dir} has no secret yet: start Ringside once, as this user and with "
            "these settings."
        )
    if new:
        secret = installation.new_instructor_secret()
    # Browsers never send a fragment, so it reaches no proxy's log.
    print(f"{served_url(settings)}/class/#secret={secret}")
    return ExitCode.OK


def served_url(settings: Settings) -> str:
    holder = Installation(settings.data_dir).holder()
    if not settings.public_url and holder and holder.api_url:
        return holder.api_url.rpartition("/api/")[0]
    return settings.site_url
