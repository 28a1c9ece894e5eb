"""AppleTeA: a small language model answers, and a policy decides when to ask a large one."""

from scout.cascade.live import Answer, Cascade
from scout.cascade.questions import Question, read_questions
from scout.cascade.recording import record_trace
from scout.cascade.replaying import load_trace, replay_trace
from scout.cascade.trace import Trace, read_trace

__all__ = [
    "Answer",
    "Cascade",
    "Question",
    "Trace",
    "load_trace",
    "read_questions",
    "read_trace",
    "record_trace",
    "replay_trace",
]
