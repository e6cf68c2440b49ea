import os

import pytest
from hypothesis import settings

from ccfqa.llm import engine
from tests import tiny_models
from tests.builders import Bench, row
from tests.openai_double import Double

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")

# No test may reach the servers or spend the money of whoever runs it.
for name in (
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "PREFECT_API_URL",
    "LABEL_STUDIO_URL",
    "LABEL_STUDIO_API_KEY",
    "HF_TOKEN",
):
    os.environ.pop(name, None)


@pytest.fixture
def double(monkeypatch):
    monkeypatch.setattr(engine, "BACKOFF_SECONDS", 0.001)
    server = Double()
    yield server
    server.close()


@pytest.fixture
def bench(tmp_path):
    """Two items wanted from five rows that bring their own translations."""
    return Bench(tmp_path, [row(index) for index in range(5)])


@pytest.fixture
def llm_bench(tmp_path, double):
    """Two items wanted from five rows in English only."""
    return Bench(tmp_path, [row(index, languages=()) for index in range(5)], llm={"base_url": double.url})


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return tiny_models.save(tmp_path_factory.mktemp("models"))
