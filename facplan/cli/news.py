"""What the library reports while it works, shown on standard error."""

import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_WIPE = "\r\x1b[K"


class _Terminal(logging.Handler):
    """Keep progress on one line of a terminal, and out of a log file. Other news stays."""

    def emit(self, record: logging.LogRecord) -> None:
        wipe = _WIPE if sys.stderr.isatty() else ""
        if record.name != "facplan.progress":
            print(wipe + record.getMessage(), file=sys.stderr)
        elif wipe:
            line = record.getMessage()[: shutil.get_terminal_size().columns - 1]
            print(wipe + line, end="", file=sys.stderr, flush=True)


@contextmanager
def showing_news() -> Iterator[None]:
    logger, handler = logging.getLogger("facplan"), _Terminal()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        if sys.stderr.isatty():
            print(_WIPE, end="", file=sys.stderr, flush=True)
