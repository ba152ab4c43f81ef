"""Keeping a plugin's fault its own."""

from collections.abc import Iterator
from contextlib import contextmanager

from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.text import one_line


def describe_fault(fault: BaseException) -> str:
    return one_line(f"{type(fault).__name__}: {fault}", 300).removesuffix(":")


def frames_of(fault: BaseException) -> tuple[str, ...]:
    """Where a fault was raised, as a traceback says it. It holds source lines, and no values."""
    import traceback  # only a plugin's author asks

    lines = "".join(traceback.format_tb(fault.__traceback__)).splitlines()
    return "Traceback, innermost last:", *lines


class PluginError(AkError):
    """A plugin's code raised `fault`. `why` is the part of it that may be shown."""

    def __init__(self, kind: str, name: str, fault: BaseException, quote: bool) -> None:
        self.fault = fault
        self.why = describe_fault(fault) if quote else type(fault).__name__
        super().__init__(
            "plugin.failed",
            f'The {kind} "{name}" failed ({self.why}).',
            remedy="Upgrade or uninstall its plugin; `ak plugins check` shows where.",
        )


@contextmanager
def guard(
    kind: str,
    name: str,
    *,
    quote: bool = False,
    passing: tuple[type[BaseException], ...] = (),
    warnings: list[Notice] | None = None,
) -> Iterator[None]:
    """Run a plugin's code, and turn whatever it raises, `passing` aside, into a PluginError.

    Given `warnings`, the failure is added there instead. Only the fault's type is told unless
    `quote` is set, since its own words may hold a secret or a transcript.
    """
    try:
        yield
    except passing:
        raise
    except (Exception, SystemExit) as fault:
        error = PluginError(kind, name, fault, quote)
        if warnings is None:
            raise error from None
        warnings.append(Notice(error.code, str(error)))
