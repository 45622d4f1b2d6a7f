"""How much scenery one import takes, in any game."""

from ..model import Report

#: Central Boston holds about 130,000 objects within the default radius.
MAX_OBJECTS = 200_000


def warn_of_too_much_scenery(report: Report) -> None:
    report.warn(
        f"what was chosen holds more than {MAX_OBJECTS:,} objects, so it comes without scenery; to get "
        "scenery, choose a smaller area with --place and --radius, or with --region"
    )
