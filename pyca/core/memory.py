"""The size limit: a job must fit in this machine's memory."""

from pyca.core.errors import InputError

GIB = 2**30


def require_memory(size: float, job: str, alternative: str) -> None:
    """Refuse at once a job whose `size` in bytes is more than the memory available."""
    if size < GIB / 4:
        return
    import psutil

    available = psutil.virtual_memory().available
    if size > available:
        raise InputError(
            f"{job} needs about {size / GIB:,.1f} GiB of memory and {available / GIB:,.1f} GiB "
            f"are available. {alternative}"
        )
