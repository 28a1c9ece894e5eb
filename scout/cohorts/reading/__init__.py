"""The one reader that the library, the command and the dashboard share.

Bytes become a `Table` of cells (`sources`), each column gets a type (`columns`), and the user's
`Choices` turn the table into a `Cohort` (`build`).
"""
