"""The exceptions that end a series of attempts."""


class Permanent(Exception):
    """Raise this for a failure that no further attempt can mend."""


class GaveUp(Exception):
    """Every attempt failed."""

    def __init__(self, failures):
        super().__init__(f"gave up after {len(failures)} attempts")
        self.failures = failures

    @property
    def last(self):
        return self.failures[-1]
