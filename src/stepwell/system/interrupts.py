"""Being told to end is an interrupt like Ctrl-C: children are ended, and files are put back."""

from __future__ import annotations

import signal

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def catch() -> None:
    for number in _SIGNALS:
        # `nohup` asks for SIGHUP to be ignored. A shell ignores SIGINT in a background job unasked.
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)


def ignore() -> None:
    """Once a command's work is done, to call it interrupted would have it run twice."""
    for number in _SIGNALS:
        if signal.getsignal(number) is _interrupt:
            signal.signal(number, signal.SIG_IGN)


def _interrupt(*_details: object) -> None:
    raise KeyboardInterrupt
