"""Data flows one way, so each layer imports only those before it."""

import ast
import re
from collections import Counter
from pathlib import Path

import scout
from scout.bundled import APP_FOLDER
from scout.cohorts import reading

ROOT = Path(scout.__file__).parent
LAYERS = [
    "cohorts", "models", "policies", "screening", "measures", "experiments", "rules", "pilots",
    "desk", "wording", "charts", "report", "lessons", "cascade", "dashboard", "cli",
]  # fmt: skip


def test_no_layer_imports_a_later_one():
    for position, layer in enumerate(LAYERS):
        for path in (ROOT / layer).rglob("*.py"):
            imported = re.findall(r"(?:from|import) scout\.(\w+)", path.read_text(encoding="utf-8"))
            assert not set(imported) & set(LAYERS[position + 1 :]), path


def sources():
    for path in (*ROOT.rglob("*.py"), *(APP_FOLDER / "pages").glob("*.py")):
        yield path, path.read_text(encoding="utf-8")


def test_the_reader_has_one_door():
    for path, text in sources():
        if path.parent.name != "reading":
            assert "cohorts.reading." not in text, path
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.ImportFrom) and node.module == "scout.cohorts.reading":
                    assert {own.name for own in node.names} <= set(reading.__all__), path


def test_no_two_classes_share_a_name():
    names = Counter(
        name for _, text in sources() for name in re.findall(r"(?m)^class ([A-Z]\w*)", text)
    )
    assert max(names.values()) == 1, names.most_common(1)
