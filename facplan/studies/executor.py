"""Run many tasks on this machine's cores or on a Dask cluster, through one interface."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from facplan.errors import InputError
from facplan.solvers.effort import all_cores

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


def run_each(
    work: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Iterable[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """Yield ``work(shared, item)`` for each item, in order.

    Local tasks run on threads, as kernels release the GIL. On a cluster `shared` travels once,
    and `work` must be a module-level function that is safe to run twice.
    """
    if scheduler is not None:
        yield from _on_cluster(work, shared, items, scheduler)
        return
    with ThreadPoolExecutor(workers or all_cores()) as pool:
        yield from pool.map(lambda item: work(shared, item), items)


def _on_cluster(
    work: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item], address: str
) -> Iterator[Result]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install facplan[cluster].") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        # As a task's result, unlike scattered data, it is remade if its worker dies.
        sent = client.submit(_unpack, _Parcel(shared), pure=False)
        yield from client.get_executor(pure=False).map(
            _call, *zip(*((work, sent, _Parcel(item)) for item in items), strict=True)
        )


class _Parcel:
    """Keeps Dask from searching inside lists and dataclasses for tasks."""

    def __init__(self, content: object) -> None:
        self.content = content


def _unpack(parcel: _Parcel) -> object:
    return parcel.content


def _call(work: Callable[[Shared, object], Result], shared: Shared, item: _Parcel) -> Result:
    return work(shared, item.content)
