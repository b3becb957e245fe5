"""What a call that has failed raises."""

from datetime import datetime
from typing import Any


class WhorlError(Exception):
    """`status` is 200 for a stream that has failed midway, and 0 where no reply came."""

    def __init__(
        self, status: int, error: dict[str, Any], trace_id: str | None = None, retry_after: float | None = None
    ) -> None:
        # With all of them, it can be pickled.
        super().__init__(status, error, trace_id, retry_after)
        self.status = status
        self.code: str = error.get("code", "UNKNOWN")
        self.message: str = error.get("message", f"Whorl answered {status}")
        self.details = error
        """The whole error, with such fields as `scope`, `unit` and `run_id`."""
        self.trace_id = trace_id
        self.retry_after = retry_after
        """In seconds."""
        self.retryable: bool = error.get("retryable", retry_after is not None)
        """Whether Whorl has said that the same request may succeed soon."""
        self.resets_at = datetime.fromisoformat(error["resets_at"]) if "resets_at" in error else None
        """When the cap that has refused it starts again."""

    def __str__(self) -> str:
        return self.message
