"""The streaming methods by name, and which options each can honour."""

from facplan.clustering.stream.compact import CompactOutliers
from facplan.clustering.stream.doubling import Doubling
from facplan.clustering.stream.min_size import MinSize
from facplan.clustering.stream.outliers import Outliers
from facplan.clustering.stream.parallel import Parallel
from facplan.clustering.stream.space import Space
from facplan.clustering.stream.summary import Summary
from facplan.errors import InputError, suggestion

METHODS = {kind.method: kind for kind in (Doubling, Parallel, Outliers, CompactOutliers, MinSize)}

MOST_LOCATIONS = 100_000
"""The limit on k + z. The first guess compares every pair of that many."""
MOST_STORED = 20_000_000


def empty_summary(
    space: Space, method: str | None, k: int, eps: float, outliers: int, min_size: int | None
) -> Summary:
    """A summary of no points. Without a `method`, the best that honours the options."""
    if outliers and min_size:
        raise InputError("No streaming method honours both --outliers and --min-size.")
    if method in (None, "approx"):
        method = "outliers" if outliers else "min-size" if min_size else "parallel"
    if method not in METHODS:
        raise InputError(f'There is no streaming method "{method}". {suggestion(method, METHODS)}')
    kind = METHODS[method]
    for option, is_ignored in {
        "--outliers": outliers and kind not in (Outliers, CompactOutliers),
        "--min-size": min_size and kind is not MinSize,
        "--eps": eps != Summary.eps and kind is Doubling,
    }.items():
        if is_ignored:
            raise InputError(f"--method {method} cannot honour {option}. Leave one of them out.")
    if kind is MinSize and not min_size:
        raise InputError("--method min-size needs --min-size.")
    return _within_limits(kind(space, k, eps, outliers, min_size))


def _within_limits(summary: Summary) -> Summary:
    if summary.room > MOST_LOCATIONS:
        raise InputError(f"-k and --outliers may add up to {MOST_LOCATIONS:,} at most.")
    if summary.most_stored > MOST_STORED:
        other = ", or use --method compact-outliers" if isinstance(summary, Outliers) else ""
        raise InputError(
            f"This would keep up to {summary.most_stored:,} points, and the limit is "
            f"{MOST_STORED:,}. Raise --eps, lower -k{other}."
        )
    return summary
