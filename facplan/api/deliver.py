"""Record what a plan was made from, and write it out where that was asked for."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from facplan.api.options.solve import OutOptions
from facplan.io.output import check_free
from facplan.model.plan import Plan


def check_out(folder: Path | None) -> None:
    """Refuse before the work, not after it, if the results could not be written."""
    if folder is not None:
        check_free(folder, ["plan.json"])


def deliver(plan: Plan, network: Any, options: OutOptions) -> Plan:
    return replace(plan, options=options.given())
