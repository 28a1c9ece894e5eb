"""Data flows one way, so each layer imports only those before it."""

import re
from pathlib import Path

import scout

LAYERS = [
    "cohorts", "models", "policies", "screening", "measures", "experiments", "rules", "pilots",
    "desk", "wording", "charts", "report", "lessons", "cascade", "dashboard", "cli",
]  # fmt: skip


def test_no_layer_imports_a_later_one():
    for position, layer in enumerate(LAYERS):
        for path in (Path(scout.__file__).parent / layer).rglob("*.py"):
            imported = re.findall(r"(?:from|import) scout\.(\w+)", path.read_text(encoding="utf-8"))
            assert not set(imported) & set(LAYERS[position + 1 :]), path
