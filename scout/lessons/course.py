"""The lessons in order. A lesson's name is its link: /learn?lesson=NAME."""

from scout.lessons.basics import BAND, CONSTANTS, ELLIPSOID, PRICE
from scout.lessons.clinician import CLINICIAN
from scout.lessons.pitfalls import DRIFT, GREEDY, RARE

_IN_ORDER = (BAND, ELLIPSOID, PRICE, CONSTANTS, GREEDY, DRIFT, RARE, CLINICIAN)
LESSONS = {lesson.name: lesson for lesson in _IN_ORDER}
