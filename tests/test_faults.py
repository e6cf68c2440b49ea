"""A short rehearsal under every kind of fault."""

import sys

import pytest

from rehearsal.faults import OF_THE_LLM, OF_THE_REST
from rehearsal.run import rehearse

pytestmark = [
    pytest.mark.servers,
    pytest.mark.skipif(sys.platform != "linux", reason="the faults need Linux"),
]


def test_nothing_is_lost_or_counted_twice_under_every_kind_of_fault(tmp_path):
    broken, injected = rehearse(tmp_path, items=12, languages=["eng", "fra"], faults=10)
    assert not broken and injected.keys() == {*OF_THE_LLM, *OF_THE_REST}
