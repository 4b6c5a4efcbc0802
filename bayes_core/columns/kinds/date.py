"""Columns of dates. They are recognised, so as not to be taken for labels, and left out."""

from ...cells.profile import DATE_SHAPE, Profile
from ..kind import Claim, ColumnKind, Strength

_SHARE_OF_DATES = 0.9


class DateKind(ColumnKind):
    name = "date"

    def claim(self, name: str, profile: Profile) -> Claim | None:
        if profile.has_only_numbers:
            return None
        dates = profile.counts[profile.shapes == DATE_SHAPE].sum()
        if dates >= _SHARE_OF_DATES * profile.counts.sum():
            return Claim(Strength.PATTERN, "dates")
        return None


DATE = DateKind()
