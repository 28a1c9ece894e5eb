"""The one reader that the library, the command and the dashboard share.

Bytes become a `Table` of cells (`sources`), each column gets a type (`kinds`) and values
(`columns`), and the user's `Choices` turn the table into a `Cohort` (`build`). What is particular
to clinical records is in `records` (layout) and `doubts` (unlikely numbers).

The names in `__init__.pyi` are its one door. Nothing outside imports its modules.
"""

import lazy_loader

# Each is imported when it is first used, because the reader and the schema each need the other.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
