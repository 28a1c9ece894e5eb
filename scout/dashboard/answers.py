"""What the user has chosen in this tab. Controls only show these answers, and change them.

Streamlit forgets a control that is not on screen. An answer lasts, whichever page or tab is open.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from scout.settings import Setting

_CHANGED = "an answer just changed"
_EDITION = "edition of the controls"


def _same(value: Any) -> Any:
    return value


class Answers:
    """One set of answers: the shared ones, or those about one cohort, file or page."""

    def __init__(self, scope: str = "") -> None:
        self._scope = scope
        self.values: dict[str, Any] = st.session_state.setdefault("answers", {}).setdefault(
            scope, {}
        )

    def get(self, name: str, default: Any = None) -> Any:
        return self.values.get(name, default)

    def set(self, **values: Any) -> None:
        self.values.update(values)
        st.session_state[_CHANGED] = True

    def ask(
        self,
        widget: Callable[..., Any],
        label: str,
        name: str,
        default: Any,
        *,
        shown: Callable[[Any], Any] = _same,
        stored: Callable[[Any], Any] = _same,
        then: Callable[[], None] | None = None,
        **options: Any,
    ) -> Any:
        """Draw a control for one answer, and return the answer.

        `shown` and `stored` convert to and from the control's units. `then` follows a change.
        """
        edition = _edition()
        key, value = f"control {edition}:{self._scope}:{name}", self.get(name, default)

        def keep() -> None:
            if edition != _edition():
                return
            given = st.session_state[key]
            self.set(**{name: None if given is None else stored(given)})
            if then:
                then()

        on_screen = None if value is None else shown(value)
        # Setting a control that is right already would wipe what is being typed into it.
        if key not in st.session_state or st.session_state[key] != on_screen:
            st.session_state[key] = on_screen
        widget(label, key=key, on_change=keep, **options)
        return value

    def number(
        self, setting: Setting, default: float | None, step: float = 1, **options: Any
    ) -> Any:
        """A setting's number, with shares as percentages. With no default it may be left empty."""
        scale, kind = 100 if setting.is_share else 1, int if setting.is_whole else float

        def shown(value: float) -> float:
            return kind(round(scale * value, 10))

        if default is None:
            options["value"] = None
        return self.ask(
            st.number_input,
            setting.label + (", %" if setting.is_share else ""),
            setting.name,
            default,
            shown=shown,
            stored=lambda value: kind(round(value / scale, 12)),
            min_value=shown(setting.lowest),
            max_value=shown(setting.highest),
            step=kind(step),
            format="%d" if setting.is_whole else "%g",
            help=setting.help or None,
            **options,
        )

    def choice(
        self, label: str, name: str, choices: Any, default: Any = None, **options: Any
    ) -> Any:
        """One of some values, or of a mapping's keys. With no default it may be left empty."""
        labels = dict(choices) if isinstance(choices, dict) else {c: str(c) for c in choices}
        # An answer that no longer fits stays in view, so that its error can be understood.
        if (current := self.get(name, default)) is not None:
            labels.setdefault(current, str(current))
        if default is None:
            options["index"] = None
        return self.ask(
            st.selectbox,
            label,
            name,
            default,
            options=list(labels),
            format_func=lambda value: labels.get(value, str(value)),
            **options,
        )


def mend_the_browser() -> None:
    scripts = (Path(__file__).with_name(name) for name in ("decimal_comma.js", "history.js"))
    script = "".join(own.read_text(encoding="utf-8") for own in scripts)
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def forget_answers(prefix: str) -> None:
    for scope, values in st.session_state.get("answers", {}).items():
        if scope.startswith(prefix):
            values.clear()
    replace_controls()


def _edition() -> int:
    return int(st.session_state.get(_EDITION, 0))


def replace_controls() -> None:
    """Until it has redrawn, the browser reports its old controls, which would pass for edits."""
    st.session_state[_EDITION] = _edition() + 1


def just_changed() -> bool:
    """Whether a control caused this run. It can be asked once in each."""
    return bool(st.session_state.pop(_CHANGED, False))
