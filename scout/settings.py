"""Things that a user may set, described once for the library, the command and the sidebar."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any


@dataclass(frozen=True)
class Setting:
    name: str
    # None for a setting that is off unless it is given.
    default: float | None
    label: str
    help: str
    lowest: float
    highest: float
    # Shares are fractions here, and percentages on screen.
    is_share: bool = False
    is_whole: bool = False
    # The setting that this one is used in place of.
    replaces: str | None = None

    def checked(self, value: object) -> Any:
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
        return int(number) if self.is_whole else number


@dataclass(frozen=True)
class Choice:
    """One of a few named options or, in the library, an object that follows a protocol."""

    name: str
    default: str
    label: str
    help: str
    options: Mapping[str, str]
    protocol: type
    replaces: None = None

    def checked(self, value: object) -> Any:
        if (isinstance(value, str) and value in self.options) or isinstance(value, self.protocol):
            return value
        raise ValueError(
            f"{self.name} must be one of {', '.join(self.options)}, or an object that follows "
            f"{self.protocol.__name__}, not {value!r}."
        )


def checked_settings(
    owner: str, settings: Sequence[Setting | Choice], given: Mapping[str, object]
) -> dict[str, Any]:
    """Fill in the defaults, and refuse settings that do not apply or do not go together."""
    known = {setting.name: setting for setting in settings}
    given = {name: value for name, value in given.items() if value is not None}
    for name in given:
        if name not in known:
            takes = f"It takes: {', '.join(known)}." if known else "It takes none."
            raise ValueError(f"{owner} has no setting “{name}”. {takes}")
        if known[name].replaces in given:
            raise ValueError(f"Give {known[name].replaces} or {name}, not both.")
    replaced = {known[name].replaces for name in given}
    return {
        name: setting.checked(given.get(name, setting.default))
        for name, setting in known.items()
        if name in given or (setting.default is not None and name not in replaced)
    }
