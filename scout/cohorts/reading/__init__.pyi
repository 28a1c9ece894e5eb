from .build import build_cohort
from .choices import EVERY_COLUMN, Choices, as_texts
from .columns import Columns
from .doubts import USUAL_CODES
from .earlier import OWN_CHOICES, about_the_earlier_file, build_earlier, earlier_table
from .kinds import Kind, holds_few_codes
from .outcome import distinct_results, sides_among
from .read import read_cohort
from .records import half_of
from .sources import Source, open_sheets, pick_sheet, read_bytes
from .stated_units import units_beside
from .table import Sheets, Table

__all__ = [
    "EVERY_COLUMN",
    "OWN_CHOICES",
    "USUAL_CODES",
    "Choices",
    "Columns",
    "Kind",
    "Sheets",
    "Source",
    "Table",
    "about_the_earlier_file",
    "as_texts",
    "build_cohort",
    "build_earlier",
    "distinct_results",
    "earlier_table",
    "half_of",
    "holds_few_codes",
    "open_sheets",
    "pick_sheet",
    "read_bytes",
    "read_cohort",
    "sides_among",
    "units_beside",
]
