"""Where runs are executed. Each backend yields a run's index and outcome as soon as it has one."""

from collections.abc import Iterator, Sequence

from joblib import Parallel, delayed
from joblib.externals.loky import BrokenProcessPool

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.experiments.grid.results import Result
from spacy_dynoracle.experiments.grid.runs import Run
from spacy_dynoracle.experiments.grid.worker import attempt

Outcomes = Iterator[tuple[int, Result | str]]
CRASHED = "the worker process died, perhaps for lack of memory"


def run_locally(runs: Sequence[Run], jobs: int) -> Outcomes:
    """With one job the runs take place in this process."""
    waiting = dict(enumerate(runs))
    # A dying worker takes the pool with it. Those then under way run alone, to find the culprit.
    suspects = 0
    while waiting:
        chosen = list(waiting.items())[: 1 if suspects else None]
        parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        try:
            for index, outcome in parallel(delayed(_attempt_numbered)(*each) for each in chosen):
                del waiting[index]
                yield index, outcome
        except BrokenProcessPool:
            if len(chosen) > 1:
                suspects = jobs
                continue
            del waiting[chosen[0][0]]
            yield chosen[0][0], CRASHED
        suspects = max(0, suspects - 1)


def _attempt_numbered(index: int, run: Run) -> tuple[int, Result | str]:
    return index, attempt(run)


def run_on_ray(runs: Sequence[Run], address: str) -> Outcomes:
    """Uses Ray's tasks: its joblib backend returns nothing until every run has ended."""
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray: pip install ray") from None
    try:
        ray.init(address, ignore_reinit_error=True)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None
    remote = ray.remote(attempt)
    unsent = iter(enumerate(runs))
    running: dict[ray.ObjectRef, int] = {}
    while True:
        # A task carries its treebank, so only a few more are queued than can run.
        limit = 2 * max(1, int(ray.cluster_resources().get("CPU", 1)))
        for _, (index, run) in zip(range(limit - len(running)), unsent, strict=False):
            running[remote.remote(run)] = index
        if not running:
            return
        (finished,), _ = ray.wait(list(running))
        try:
            outcome = ray.get(finished)
        except ray.exceptions.RayError as error:
            outcome = f"{type(error).__name__}: {str(error).strip().splitlines()[-1]}"
        yield running.pop(finished), outcome
