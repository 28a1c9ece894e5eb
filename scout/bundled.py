"""Where the files that ship beside the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries app.py, pages/ and sample_data/ inside the package. A checkout has them beside it.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app" / "app.py").exists() else _PACKAGE.parent
SAMPLE_FOLDER = APP_FOLDER / "sample_data"

# Set by `scout --classroom`, and read by the dashboard.
CLASSROOM_VARIABLE = "SCOUT_CLASSROOM"
