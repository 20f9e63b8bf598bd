"""Plays a schedule of tasks with a policy, records every episode, and takes up a run where it stopped."""

import asyncio
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from .. import sandbox
from ..envs.driver import why_no_expert
from ..envs.env import AssayEnv
from ..envs.selection import schedule_length, scheduled, select
from ..tasks import catalogue
from ..tasks.requirements import require_choice
from ..tasks.task_list import read_task_list
from ..trajectories import store
from ..trajectories.format import Trajectory
from .account import RunAccount, Summary
from .awaiting import Awaiter, is_async
from .backend import Backend, Job, LocalBackend
from .cluster import ray_backend
from .hosted import HostedModel
from .policies import ExpertPlayer, Player, Policy, PolicyPlayer, WorkedPlayer

#: How many episodes an async policy plays at once, unless `workers` says otherwise.
ASYNC_WORKERS = 64
#: How many tasks of a mix are tried before it is held to have no expert.
PROBED_TASKS = 20


def run(
    env: str | Sequence[str] | None = None,
    policy: str | Policy = "reference",
    *,
    out: store.PathLike,
    episodes: int | None = None,
    seed: int = 0,
    samples: int = 1,
    workers: int | None = None,
    name: str | None = None,
    system_prompt: str | None = None,
    max_cost: float | None = None,
    retry_unscored: bool = False,
    ray: bool = False,
    force: bool = False,
    loop: asyncio.AbstractEventLoop | None = None,
    on_episode: Callable[[Trajectory], object] = lambda episode: None,
    on_progress: Callable[[int, int], object] = lambda finished, total: None,
    **options: Any,
) -> Summary:
    """Plays `episodes` tasks of each env that matches, `samples` times each. Other options are `gym.make`'s.

    `policy` is "reference", "expert", "mistakes", a `HostedModel`, or any callable from messages to an action; `name`
    is what the record calls it. Episodes that `out` already holds are not played again; `force` empties it first.

    With `tasks=`, a list of task ids or its file, `env` and `episodes` may be left out. A policy may be async: its
    calls then share one event loop, which is `loop` if that is given.
    """
    if samples < 1 or (workers is not None and workers < 1):
        raise ValueError("samples and workers must be at least 1")
    if options.get("tasks") is not None:
        options["tasks"] = read_task_list(options["tasks"])
    player, envs = _player(policy, name, system_prompt, max_cost), select(env, **options)
    envs = _with_experts(envs, episodes, seed) if policy == "expert" else envs
    total = samples * sum(schedule_length(made, episodes) for made in envs)
    schedules = [(made.env_id, scheduled(made, episodes, seed)) for made in envs]
    jobs = (Job(env_id, task_id, n) for env_id, task_ids in schedules for task_id in task_ids for n in range(samples))

    with ExitStack() as stack:
        path = stack.enter_context(store.reserved(out))
        backend: Backend = LocalBackend(options, envs)
        width = sandbox.concurrency()
        if isinstance(player, PolicyPlayer):
            player = replace(player, finish=stack.enter_context(Awaiter(loop)))
            width = ASYNC_WORKERS if is_async(player.policy) else width
        if ray:
            source = envs[0].supply.source
            backend = cluster = stack.enter_context(ray_backend(options | ({"source": source} if source else {})))
            width = max(width, cluster.size)
        if force and path.exists():
            path.write_bytes(b"")
        account = RunAccount(store.prepare(path), max_cost, on_episode)
        stack.callback(account.close)
        account.resume(envs, player.settings, retry_unscored)
        _WorkerThreads(player, backend, account, jobs, lambda finished: on_progress(finished, total)).work(
            workers or width
        )
    return account.summary


async def run_async(
    env: str | Sequence[str] | None = None, policy: str | Policy = "reference", **arguments: Any
) -> Summary:
    """Does what `run` does, for a caller that is in an event loop. An async policy is awaited on that loop.

    If this is cancelled, it waits for the episodes under way. Calling it again goes on from the file.
    """
    cancelled, report = threading.Event(), arguments.pop("on_progress", lambda finished, total: None)

    def on_progress(finished: int, total: int) -> None:
        if cancelled.is_set():
            raise CancelledError
        report(finished, total)

    with ThreadPoolExecutor(1) as thread:
        work = partial(run, env, policy, loop=asyncio.get_running_loop(), on_progress=on_progress, **arguments)
        running = asyncio.wrap_future(thread.submit(work))
        try:
            return await asyncio.shield(running)
        finally:
            cancelled.set()
            await asyncio.gather(running, return_exceptions=True)


def _with_experts(envs: list[AssayEnv], episodes: int | None, seed: int) -> list[AssayEnv]:
    """Leaves out, with a warning, the envs whose first tasks have no expert. It raises if that is all of them."""
    reasons = {env: reason for env in envs if (reason := _why_no_expert(env, scheduled(env, episodes, seed)))}
    if reasons:
        reason = next(iter(reasons.values()))
        if len(reasons) == len(envs):
            raise ValueError(reason)
        warnings.warn(f"{len(reasons)} envs have no expert and are left out: {reason}", stacklevel=1)
    return [env for env in envs if env not in reasons]


def _why_no_expert(env: AssayEnv, task_ids: Iterator[str]) -> str | None:
    if any(catalogue.family(member).expert for member in env.stream.families):
        return None
    reason = None
    with closing(env.sibling()) as probe:
        for task_id in islice(task_ids, PROBED_TASKS if len(env.stream.families) > 1 else 1):
            probe.reset(options={"task": task_id})
            if (reason := why_no_expert(probe)) is None:
                break
    return reason


def _player(policy: str | Policy, name: str | None, system_prompt: str | None, max_cost: float | None) -> Player:
    if not callable(policy):
        require_choice("policy", policy, ("reference", "expert", "mistakes"))
        if system_prompt or max_cost is not None:
            raise ValueError(f"the {policy} policy takes no system prompt and no spending ceiling")
        return ExpertPlayer() if policy == "expert" else WorkedPlayer(policy)
    settings: dict[str, Any] = {"policy": name or getattr(policy, "__name__", type(policy).__name__)}
    if isinstance(policy, HostedModel):
        settings = {"policy": name or policy.model, "sampling": policy.sampling}
        if max_cost is not None and not policy.prices:
            raise ValueError("a spending ceiling needs the model's prices")
    return PolicyPlayer(policy, settings | ({"system_prompt": system_prompt} if system_prompt else {}))


class _WorkerThreads:
    """Threads that take jobs in turn. They are daemons, so that Ctrl-C waits for no model's reply."""

    def __init__(
        self,
        player: Player,
        backend: Backend,
        account: RunAccount,
        jobs: Iterator[Job],
        on_progress: Callable[[int], object],
    ) -> None:
        self._player, self._backend, self._account, self._jobs = player, backend, account, jobs
        self._on_progress, self._finished = on_progress, 0
        self._lock = threading.Lock()
        self._failures: list[BaseException] = []

    def work(self, count: int) -> None:
        threads = [threading.Thread(target=self._take_jobs, daemon=True) for _ in range(count)] if count > 1 else []
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        except BaseException:
            self._account.stop("it was interrupted")
            raise
        if not threads:
            self._take_jobs()
        if self._failures:
            raise self._failures[0]

    def _take_jobs(self) -> None:
        try:
            while job := self._next_job():
                done = self._account.done(job)
                if "" not in done and not self._play(job, done):
                    return
                with self._lock:
                    self._finished += 1
                    self._on_progress(self._finished)
        except BaseException as failure:
            self._failures.append(failure)
            self._account.stop("it failed")

    def _next_job(self) -> Job | None:
        with self._lock:
            return next(self._jobs, None)

    def _play(self, job: Job, done: set[str]) -> bool:
        if not self._account.admit():
            return False
        try:
            for episode in self._player.play(self._backend, job, done):
                self._account.record(episode)
        finally:
            self._account.release()
        return True
