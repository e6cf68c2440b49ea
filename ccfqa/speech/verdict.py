"""From evidence to a verdict. Cheap, and free of the libraries that measuring needs."""

from ccfqa.records import Evidence, Fault, Verdict
from ccfqa.settings import Speech


def judge(evidence: Evidence, settings: Speech) -> tuple[Verdict, Fault | None]:
    if evidence.fault:
        return "rerecord", evidence.fault
    if (evidence.error_rate or 0) > settings.max_error_rate:
        return "rerecord", Fault.MISREAD
    return "pass", None
