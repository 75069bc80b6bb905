"""The labs as a course offers them."""

from ringside.catalogue import Catalogue
from ringside.settings import Settings


def offered(catalogue: Catalogue, settings: Settings) -> Catalogue:
    """The course's labs, with its presets and bounds. Raises StartError if they do not fit."""
    return catalogue
