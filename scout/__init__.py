"""Who needs the test? Screening policies that learn only from the patients they test.

>>> import scout
>>> run = scout.replay(scout.simulate("covid"), "scout", alpha=0.05)
>>> wrong = run.decisions["prediction"] != run.decisions["truth"]
>>> bool(run.decisions["tested"].mean() < 0.6), bool(wrong.mean() <= 0.05)
(True, True)

The names in `__init__.pyi`, and those of `scout.cascade`, are the whole public interface.
"""

import lazy_loader

# Each is imported when it is first used, so the dashboard's server can start before pandas loads.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
