"""`assay serve` and `assay mcp`: episodes for a trainer or an agent in another process."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from ..envs.registration import make
from ..rollouts.mcp_episode import next_episode
from ..rollouts.serve_guard import TOKEN_VARIABLE, address_of
from ..tasks.requirements import require_extra
from . import flags
from .console import note
from .episodes import Policy

app = typer.Typer()

Record = Annotated[Path | None, typer.Option(help="Append each episode to this trajectory file.")]


@app.command()
@flags.with_env_options
def serve(
    options: dict[str, Any],
    env: flags.Env,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help=f"Any but loopback needs a token in {TOKEN_VARIABLE}.")] = "127.0.0.1",
    max_episodes: Annotated[int, typer.Option(min=1, help="How many may be under way at once.")] = 512,
    idle_seconds: Annotated[float, typer.Option(min=0.1, help="A silent client's episode expires.")] = 1800,
    record: Record = None,
    policy: Policy = "unknown",
) -> None:
    """Serve episodes to trainers over OpenEnv's protocol."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    address = address_of(host, token)
    require_extra("serve", "openenv", "assay serve")
    made = make(env, **options)
    from ..rollouts.serve import listen, server_of

    server = server_of(
        made, token=token, record=record, policy=policy, max_episodes=max_episodes, idle_seconds=idle_seconds
    )
    listen(server, address, port, lambda url: note(f"Serving {env} at {url}"))


@app.command()
@flags.with_env_options
def mcp(
    options: dict[str, Any],
    env: flags.Env,
    record: Record = None,
    seed: Annotated[int | None, typer.Option(min=0, help="With --record: the seed of the first task (0).")] = None,
    policy: Policy = "unknown",
) -> None:
    """Let an agent play one episode over MCP, on standard input and output. Each start gives a new task."""
    # Version 1 of the SDK, which the serve extra brings, is `mcp` too, but has no `mcp_types`.
    require_extra("mcp", "mcp_types", "assay mcp")
    if options.setdefault("protocol", "native") != "native":
        raise ValueError("an agent acts by MCP's tool calls, so the protocol is native; leave out --protocol")
    made = make(env, **options)
    with next_episode(made, record, seed, policy) as played:
        from ..rollouts.mcp import serve_stdio

        serve_stdio(played)
    if not record and (verdict := made.episode.verdict):
        note(f"{verdict.outcome}: reward {made.episode.steps[-1].reward}")
