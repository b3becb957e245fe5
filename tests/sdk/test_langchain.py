"""The LangChain example."""

import json
import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "examples/frameworks"))
from with_langchain import answer

TARGET = json.loads(os.environ["SUITE_TARGET"])


def test_langchain_gets_an_answer_from_documents():
    assert (
        answer(TARGET["url"], TARGET["key"], "extractive", "How long do refunds take?").strip()
        == "Refunds take 30 days."
    )
