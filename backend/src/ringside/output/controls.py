"""Withholds the verdict on a claim whose control showed no effect."""

from ringside.catalogue.manifest import Manifest
from ringside.runs import Claim, RunWarning


def check_controls(lab: Manifest, claims: list[Claim]) -> tuple[list[Claim], list[RunWarning]]:
    """The verdicts that stand, and a warning for each other.

    This is for a whole run, since a claim and its control may come from different containers.
    """
    texts = {claim.id: claim.text for claim in lab.claims}
    held = {claim.id for claim in claims if claim.verdict == "held"}
    failed = {c.id: c.control for c in lab.claims if c.control and c.control not in held}
    warnings = [
        RunWarning(
            code="claim_not_judged",
            message=f"“{texts[claim.id]}” gets no verdict, because this run did not show the "
            f"effect that it is about: “{texts[failed[claim.id]]}”",
        )
        for claim in claims
        if claim.id in failed
    ]
    return [claim for claim in claims if claim.id not in failed], warnings
