"""Errors meant for users. Each message names the thing, the cause and the way out."""


class CcfqaError(Exception):
    """The command could not run."""

    exit_code = 2


class Wanting(CcfqaError):
    """The input was read and found wanting."""

    exit_code = 1


class Outage(CcfqaError):
    """A service is not answering. A build waits for it instead of failing."""
