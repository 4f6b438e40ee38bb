"""Where chunks are parsed: in this process, in local processes or on a Ray cluster."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.parsing.chunks import Chunk
from spacy_dynoracle.parsing.job import ChunkParser, Job, ParsedChunk, parse_in_worker

Key = TypeVar("Key")
Pending = Callable[[], ParsedChunk]

_CHUNKS_PER_WORKER = 3


class Workers(NamedTuple):
    """`submit` starts a chunk and returns a function that waits for it."""

    submit: Callable[[Chunk], Pending]
    capacity: Callable[[], int]

    def map(self, chunks: Iterable[tuple[Key, Chunk]]) -> Iterator[tuple[Key, ParsedChunk]]:
        """Results in order. Input is read only as fast as they are taken, which bounds memory."""
        pending: deque[tuple[Key, Pending]] = deque()
        for key, chunk in chunks:
            pending.append((key, self.submit(chunk)))
            while len(pending) >= self.capacity():
                key, wait = pending.popleft()
                yield key, wait()
        for key, wait in pending:
            yield key, wait()


def start_workers(job: Job, processes: int, ray: str | None) -> AbstractContextManager[Workers]:
    if processes < 1:
        raise InputError(f"processes must be at least 1, not {processes}")
    if processes == 1 and ray is None:
        parser = ChunkParser(job)
        return nullcontext(Workers(lambda chunk: partial(parser, chunk), lambda: 1))
    if not isinstance(job.pipeline, str):
        raise InputError("workers load the pipeline themselves: pass its name or path")
    if ray is None:
        return _local_processes(job, processes)
    if processes > 1:
        raise InputError("choose either --processes or --ray, which uses the whole cluster")
    if Path(job.pipeline).exists():  # Ray's workers have their own working directory.
        job = replace(job, pipeline=str(Path(job.pipeline).resolve()))
    return _ray_cluster(job, ray)


@contextmanager
def _local_processes(job: Job, count: int) -> Iterator[Workers]:
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(count, context, _prepare_local_worker, gc.get_threshold())
    try:
        yield Workers(
            lambda chunk: pool.submit(parse_in_worker, job, chunk).result,
            lambda: _CHUNKS_PER_WORKER * count,
        )
    except BrokenProcessPool:
        raise ChildProcessError("a worker process died; it may have run out of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_local_worker(*gc_thresholds: int) -> None:
    import numpy  # noqa: F401  (BLAS must be loaded before it can be limited.)
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    gc.set_threshold(*gc_thresholds)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent shuts the pool down.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _ray_cluster(job: Job, address: str) -> Iterator[Workers]:
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray: pip install ray") from None

    def count_cores() -> int:  # Asked again and again, because a cluster can grow.
        return max(1, int(ray.cluster_resources().get("CPU", 1)))

    is_ours = not ray.is_initialized()
    if is_ours:
        # Workers' logs would go to stdout, among the sentences.
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"no Ray cluster at {address}: {error}") from None
    # Tasks write nothing, so Ray can safely repeat one whose worker or node has died.
    task = ray.remote(num_cpus=1, max_retries=5)(parse_in_worker)
    try:
        yield Workers(
            lambda chunk: task.remote(job, chunk).future().result,
            lambda: _CHUNKS_PER_WORKER * count_cores(),
        )
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.RayError as error:
        raise ChildProcessError(f"the Ray cluster failed: {error}") from None
    finally:
        if is_ours:
            ray.shutdown()
