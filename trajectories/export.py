"""Exports trajectories as training data, in TRL's conversational forms or in ATIF."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from ..tasks.family import SPLITS
from ..tasks.hashing import digest_of
from ..tasks.requirements import require_choice
from ..tasks.task_id import TaskId
from . import store
from .atif import atif_of
from .columns import Shapes
from .conversation import Conversation, conversation_of
from .format import Message, Trajectory, has_attachments, is_scored
from .output import refuse_to_overwrite, replacing, require_json_lines
from .pairs import Pair, pairs_of, played_rightly
from .picture_folder import PictureFolder
from .rebuild import Rebuilder
from .spool import spool

FORMATS = ("sft", "dpo", "kto", "reward", "atif")

Row = dict[str, Any]


@dataclass
class Exported:
    """What an export wrote and left out.

    `length_baseline` tells, for each suite's authored pairs, how often the shorter side is the chosen one.
    """

    rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    length_baseline: dict[str, float] = field(default_factory=dict)


def export(
    paths: store.Paths,
    format: str,
    out: store.PathLike,
    *,
    max_pairs: int | None = None,
    strip_reasoning: bool = False,
    reasoning_key: str = "reasoning_content",
    allow_held_out: bool = False,
    split: str | None = None,
    pictures: bool = False,
    salt: str | None = None,
    source: store.PathLike | None = None,
    force: bool = False,
) -> Exported:
    """Writes JSON Lines; for "atif", an `out` without a suffix becomes a folder with a file for each episode.

    `max_pairs` caps the pairs of each task. Pairs may rebuild a task, which needs its `salt` or `source`. Chat
    templates look for reasoning under a key of their own: `reasoning_key` names it, or is "inline" for `<think>` tags.

    `split` keeps that split's episodes alone. With `pictures`, rows are for vision trainers: `images` lists the paths
    of PNG files, which are written into a folder beside `out`.
    """
    require_choice("format", format, FORMATS)
    require_choice("split", split, (*SPLITS, None))
    if max_pairs is not None and max_pairs < 1:
        raise ValueError(f"max_pairs must be at least 1, not {max_pairs}")
    if not reasoning_key or reasoning_key in ("role", "content", "tool_calls"):
        raise ValueError(
            f"reasoning cannot go under the key {reasoning_key!r}; try reasoning_content, thinking or inline"
        )
    key, rebuilder = None if strip_reasoning else reasoning_key, Rebuilder(salt, source)
    out, paths, result = Path(out), store.listed(paths), Exported()
    require_json_lines(out)
    refuse_to_overwrite(out, force, inputs=paths)
    folder = out if format == "atif" and not out.suffix else None
    picture_folder = PictureFolder(out.with_name(f"{out.stem}-images"), rebuilder) if pictures else None
    tables = ("CREATE TABLE episodes (task, identity UNIQUE, line)", "CREATE TABLE rows (identity UNIQUE, leads, line)")
    with spool(*tables) as database:
        episodes = _eligible(paths, format, split, allow_held_out, pictures, result)
        if format in ("dpo", "reward"):
            groups = _by_task(database, episodes, key, result)
            pairs = (pair for group in groups for pair in islice(pairs_of(group, rebuilder, key), max_pairs))
            rows = _pair_rows(pairs, result, picture_folder)
        elif format == "atif":
            rows = (_atif_row(episode, key, rebuilder, folder) for episode in episodes)
        else:
            episodes = _preferring_experts(database, episodes, rebuilder, result)
            rows = (_episode_row(episode, format, key, picture_folder) for episode in episodes)
        shapes = Shapes()
        for identity, row in rows:
            # Arrow refuses lone surrogates.
            line = json.dumps(row, ensure_ascii=False).encode(errors="replace")
            insert = "INSERT OR IGNORE INTO rows VALUES (?, ?, ?)"
            added = database.execute(insert, (identity, shapes.add(row), line)).rowcount
            result.rows += added
            result.left_out.update(["duplicate"] * (not added))
        if not result.rows:
            reasons = "".join(f"; {count} left out as {reason}" for reason, count in result.left_out.items())
            need = "a task with a better and a worse episode, or a named mistake" if format in ("dpo", "reward") else ""
            raise ValueError(f"there is nothing to export as {format}{f', which needs {need}' * bool(need)}{reasons}")
        queries = (database.execute("SELECT line FROM rows WHERE leads = ?", (leads,)) for leads in (1, 0))
        _write((line for query in queries for (line,) in query), out, as_folder=folder is not None)
    return result


def _eligible(
    paths: list[Path], format: str, split: str | None, allow_held_out: bool, pictures: bool, result: Exported
) -> Iterator[Trajectory]:
    for place, episode in store.located(paths):
        splits = {episode.get("split"), episode["options"].get("split"), TaskId.parse(episode["task_id"]).split}
        if split and episode.get("split", TaskId.parse(episode["task_id"]).split) != split:
            result.left_out["of another split"] += 1
            continue
        if (held_out := splits & {"validation", "test"}) and not (allow_held_out or split):
            raise ValueError(
                f"{place} is a {held_out.pop()} episode, and training on it would spoil that split; "
                "give --split train to leave such episodes out, or --allow-held-out to export them anyway"
            )
        has_pdf = any(name.lower().endswith(".pdf") for name in episode.get("attachments", []))
        if not is_scored(episode):
            result.left_out["unscored"] += 1
        elif episode["provenance"].get("privileged"):
            result.left_out["privileged"] += 1
        elif format != "atif" and (has_pdf if pictures else has_attachments(episode)):
            result.left_out["needing a picture or PDF"] += 1
        elif format == "sft" and not episode.get("regraded", episode["verdict"])["success"]:
            result.left_out["failed"] += 1
        else:
            yield episode


def _preferring_experts(
    database: sqlite3.Connection, episodes: Iterable[Trajectory], rebuilder: Rebuilder, result: Exported
) -> Iterator[Trajectory]:
    """Yields the episodes, but leaves out a task's reference episode if the task has an expert's.

    References therefore wait until the other episodes have been read. Beside a worked mistake, a bare answer would be
    known by its form alone, so there the expert is played if the files lack it.
    """
    with_expert, with_worked_mistake = set(), set()
    for episode in episodes:
        provenance = episode["provenance"]
        task = digest_of(episode["task_id"], episode["digest"], episode["prompt"])
        if provenance.get("authored") and provenance.get("policy") == "reference":
            database.execute("INSERT INTO episodes VALUES (?, NULL, ?)", (task, json.dumps(episode)))
            continue
        if provenance.get("authored") and provenance.get("policy") == "expert":
            with_expert.add(task)
        elif provenance.get("worked"):
            with_worked_mistake.add(task)
        yield episode
    for task, line in database.execute("SELECT task, line FROM episodes ORDER BY rowid"):
        reference = json.loads(line)
        if task in with_expert:
            result.left_out["a reference whose task has an expert's episode"] += 1
        elif task in with_worked_mistake:
            with_expert.add(task)
            yield played_rightly(reference, rebuilder, by_expert=True) or reference
        else:
            yield reference


def _by_task(
    database: sqlite3.Connection, episodes: Iterable[Trajectory], reasoning_key: str | None, result: Exported
) -> Iterator[list[Trajectory]]:
    for episode in episodes:
        conversation, provenance = conversation_of(episode, reasoning_key), episode["provenance"]
        task = episode["task_id"] + digest_of(episode["digest"], episode["options"], conversation.prompt)
        identity = digest_of(task, provenance.get("policy"), conversation.spoken())
        insert = "INSERT OR IGNORE INTO episodes VALUES (?, ?, ?)"
        if not database.execute(insert, (task, identity, json.dumps(episode))).rowcount:
            result.left_out["duplicate"] += 1
    database.execute("CREATE INDEX by_task ON episodes (task)")
    for _, group in groupby(database.execute("SELECT task, line FROM episodes ORDER BY task"), key=lambda row: row[0]):
        yield [json.loads(line) for _, line in group]


def _episode_row(
    episode: Trajectory, format: str, reasoning_key: str | None, picture_folder: PictureFolder | None
) -> tuple[str, Row]:
    conversation = conversation_of(episode, reasoning_key)
    identity, labels = _identity(episode, conversation), _labels(episode) | _scores(conversation, "")
    if format == "sft":
        columns = {"messages": conversation.prompt + conversation.from_turn(0)}
    else:
        columns = {"prompt": conversation.prompt, "completion": conversation.from_turn(0)}
        labels = {"label": conversation.verdict["success"], **labels}
    return identity, {
        **(picture_folder.row(episode, columns) if picture_folder else columns),
        **_tools(episode),
        **labels,
    }


def _atif_row(
    episode: Trajectory, reasoning_key: str | None, rebuilder: Rebuilder, folder: Path | None
) -> tuple[str, Row]:
    conversation = conversation_of(episode, reasoning_key)
    extra = _labels(episode) | _scores(conversation, "") | {"reward": episode["steps"][-1]["reward"]}
    return _identity(episode, conversation), atif_of(episode, extra, reasoning_key is None, rebuilder, folder)


def _identity(episode: Trajectory, conversation: Conversation) -> str:
    return digest_of(episode["digest"], conversation.prompt, conversation.spoken())


def _pair_rows(
    pairs: Iterable[Pair], result: Exported, picture_folder: PictureFolder | None
) -> Iterator[tuple[str, Row]]:
    shorter_chosen: dict[str, float] = {}
    authored = Counter[str]()
    for pair in pairs:
        chosen, rejected = pair.chosen.from_turn(pair.turn), pair.rejected.from_turn(pair.turn)
        columns = {"prompt": pair.chosen.before_turn(pair.turn), "chosen": chosen, "rejected": rejected}
        if any(message.get("pictures") for message in chosen + rejected):
            result.left_out["a pair with a picture after its sides part"] += 1  # trainers share one list of images
            continue
        columns = picture_folder.row(pair.episode, columns) if picture_folder else columns
        scores = _scores(pair.chosen, "chosen_") | _scores(pair.rejected, "rejected_")
        row = {**columns, **_tools(pair.episode), **_labels(pair.episode), "kind": pair.kind, **scores}
        yield digest_of(pair.episode["digest"], pair.chosen.prompt, pair.chosen.spoken(), pair.rejected.spoken()), row
        if pair.kind == "mistake":
            suite, excess = pair.episode["task_id"].partition("/")[0], _length(rejected) - _length(chosen)
            authored[suite] += 1
            shorter_chosen[suite] = shorter_chosen.get(suite, 0) + (0.5 if excess == 0 else excess > 0)
    result.length_baseline = {suite: shorter_chosen[suite] / count for suite, count in authored.items()}


def _length(messages: list[Message]) -> int:
    return sum(len(message["content"]) for message in messages if message["role"] == "assistant")


def _labels(episode: Trajectory) -> Row:
    provenance = episode["provenance"]
    return {
        "task_id": episode["task_id"],
        "origin": "authored" if provenance.get("authored") else "observed",
        "policy": provenance.get("policy", "unknown"),
        "category": provenance.get("mistake", ""),
        "explanation": provenance.get("explanation", ""),
    }


def _scores(conversation: Conversation, prefix: str) -> Row:
    """Returns a row's columns for the verdict. The checks have other keys in each task, so they are JSON text."""
    verdict = conversation.verdict
    scores = {"score": float(verdict["score"]), "outcome": verdict["outcome"], "checks": json.dumps(verdict["checks"])}
    return {prefix + name: value for name, value in scores.items()}


def _tools(episode: Trajectory) -> Row:
    return {"tools": json.dumps(episode.get("tools", []))}


def _write(lines: Iterable[bytes], out: Path, *, as_folder: bool) -> None:
    if as_folder:
        out.mkdir(parents=True, exist_ok=True)
        for stale in out.glob("trajectory-*.json"):
            stale.unlink()
        for number, line in enumerate(lines, 1):
            (out / f"trajectory-{number:06}.json").write_bytes(line)
    else:
        with replacing(out) as draft, draft.open("wb") as file:
            file.writelines(line + b"\n" for line in lines)
