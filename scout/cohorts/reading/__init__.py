"""The one reader that the library, the command and the dashboard share.

Bytes become a `Table` of cells (`sources`), each column gets a type (`kinds`) and values
(`columns`), and the user's `Choices` turn the table into a `Cohort` (`build`). What is particular
to clinical records is in `records` (layout), `habits` (cells) and `doubts` (unlikely numbers).
"""
