"""The session's budget of requests and tokens, and its pace while a server throttles."""

from pytest_dog.config.settings import Settings

_KEPT = "The verdicts so far are kept; run again to go on"
#: Once a pause has been over for this long, the throttling that caused it is over too.
_QUIET_SECONDS = 60


class Throttle:
    """One throttled request pauses them all, and narrows how many are sent at once."""

    def __init__(self, settings: Settings) -> None:
        self.requests = 0
        self.tokens = 0
        #: The last words of a server that held a request up.
        self.last_trouble: str | None = None
        self._settings = settings
        self._width = float(settings.concurrency)
        self._paused_until = 0.0
        self._throttled_since: float | None = None

    def refusal(self, now: float) -> str | None:
        """Why no more requests will be sent."""
        settings = self._settings
        if self.requests >= settings.max_requests:
            most = f"{settings.max_requests:,} requests"
            return f"The run has used its {most}. {_KEPT}, or raise --dog-max-requests."
        if settings.max_tokens is not None and self.tokens >= settings.max_tokens:
            most = f"{settings.max_tokens:,} tokens"
            return f"The run has used its {most}. {_KEPT}, or raise --dog-max-tokens."
        if (since := self._streak_start(now)) is not None and now >= since + settings.timeout:
            said = f" {self.last_trouble}" if self.last_trouble else ""
            return (
                f"Every request has been throttled for {settings.timeout:g} s.{said} {_KEPT} "
                "later, or lower --dog-concurrency."
            )
        return None

    def admits(self, now: float, in_flight: int) -> bool:
        return now >= self._paused_until and in_flight < int(self._width)

    def throttled(self, now: float, seconds: float) -> None:
        if now >= self._paused_until:
            self._width = max(1.0, self._width * 0.75)
        if self._streak_start(now) is None:
            self._throttled_since = now
        self._paused_until = max(self._paused_until, now + seconds)

    def answered(self) -> None:
        self._width = min(self._settings.concurrency, self._width + 1)
        self._throttled_since = None

    def pause_left(self, now: float) -> float | None:
        return self._paused_until - now if self._paused_until > now else None

    def _streak_start(self, now: float) -> float | None:
        """Since when requests have been throttled, with no verdict in between."""
        return self._throttled_since if now < self._paused_until + _QUIET_SECONDS else None
