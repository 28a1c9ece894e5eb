"""A number that a user may set, described once for the library, the command and the sidebar."""

from dataclasses import dataclass
from numbers import Real


@dataclass(frozen=True)
class Setting:
    name: str
    default: float
    label: str
    help: str
    lowest: float
    highest: float
    # Shares are fractions here, and percentages on screen.
    is_share: bool = False
    is_whole: bool = False

    def checked(self, value: object) -> float:
        """Return the value as a number, or say why it cannot be used."""
        kind = "a whole number" if self.is_whole else "a number"
        if isinstance(value, bool) or not isinstance(value, Real):
            raise ValueError(f"{self.name} must be {kind}, not {value!r}.")
        number = float(value)
        if not self.lowest <= number <= self.highest or (self.is_whole and number % 1):
            hint = " It is a fraction: write 0.05 for 5%." if self.is_share and number >= 1 else ""
            raise ValueError(
                f"{self.name} must be {kind} from {self.lowest:,.10g} to {self.highest:,.10g}, "
                f"not {number:,.10g}.{hint}"
            )
        return number
