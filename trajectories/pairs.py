"""Preference pairs from the episodes of one task under one set of options.

The chosen side succeeded and the rejected one failed or, where the task has marks, the chosen side scored more.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice, zip_longest

from ..envs.driver import play_expert, why_no_expert
from ..envs.replies import fenced
from .conversation import Conversation, conversation_of
from .format import Trajectory, merit
from .proposals import first_proposal, graded_in_full, submitted_program
from .rebuild import Rebuilder
from .record import trajectory_of

#: Scores that lie closer than this show no preference.
LEAST_GAP = 0.01


@dataclass(frozen=True)
class Pair:
    """A chosen and a rejected episode, which say the same until `turn`. `kind` is "samples", "mistake" or "repair"."""

    kind: str
    episode: Trajectory  # the rejected side's
    chosen: Conversation
    rejected: Conversation
    turn: int


def pairs_of(episodes: Sequence[Trajectory], rebuilder: Rebuilder, reasoning_key: str | None) -> Iterator[Pair]:
    """Yields the pairs of one task's episodes. The three kinds alternate, so that a cap on pairs keeps some of each."""
    played = [(episode, conversation_of(episode, reasoning_key)) for episode in episodes]
    authored = [item for item in played if item[0]["provenance"].get("authored")]
    observed = [item for item in played if not item[0]["provenance"].get("authored")]
    kinds = (_samples(observed), _mistakes(authored, rebuilder), _repairs(observed, rebuilder))
    return filter(None, chain.from_iterable(zip_longest(*kinds)))


_Played = Sequence[tuple[Trajectory, Conversation]]


def _samples(played: _Played) -> Iterator[Pair | None]:
    """Pairs a model's better episodes with its worse ones.

    Each is used at least once, if the scores are far enough apart.
    """
    by_model: dict[str, list[tuple[float, Trajectory, Conversation]]] = {}
    for episode, conversation in played:
        if conversation.verdict["outcome"] == "token_limit":  # it may have been right, and would teach only brevity
            continue
        rated = (merit(episode, conversation.verdict), episode, conversation)
        by_model.setdefault(episode["provenance"].get("policy", ""), []).append(rated)
    for group in by_model.values():
        group.sort(key=lambda rated: -rated[0])
        middle = (group[0][0] + group[-1][0]) / 2
        better, worse = [item for item in group if item[0] > middle], [item for item in group if item[0] <= middle]
        for high, low in islice(zip(cycle(better), cycle(worse)), max(len(better), len(worse))):
            if high[0] - low[0] >= LEAST_GAP:
                yield _split("samples", low[1], high[2], low[2])


def _mistakes(played: _Played, rebuilder: Rebuilder) -> Iterator[Pair | None]:
    """Pairs each named mistake with a right episode of the same form, which is played now if the files lack it.

    That is the expert's if the mistake is worked or the solution is a witness, and otherwise the solution.
    """
    wrong, right = [], dict[bool, Conversation | None]()
    for episode, conversation in played:
        is_expert = episode["provenance"].get("policy") == "expert"
        if not (conversation.verdict["success"] or is_expert):
            wrong.append((episode, conversation))
        elif "mistake" not in episode["provenance"]:
            right.setdefault(is_expert, conversation)
    for episode, rejected in wrong:
        by_expert = episode["provenance"].get("worked", False) or "marks" in episode
        if by_expert not in right:
            found = played_rightly(episode, rebuilder, by_expert)
            right[by_expert] = conversation_of(found, None) if found else None
        chosen = right[by_expert]
        if chosen and merit(episode, chosen.verdict) - merit(episode, rejected.verdict) >= LEAST_GAP:
            yield _split("mistake", episode, chosen, rejected)


def played_rightly(episode: Trajectory, rebuilder: Rebuilder, by_expert: bool) -> Trajectory | None:
    """Plays the episode's task anew, by its expert or by its solution, and returns the trajectory."""
    env = rebuilder.reset_to(episode)
    if not by_expert:
        for action in env.solution():
            env.step(action)
    elif not why_no_expert(env):
        play_expert(env)
    provenance = {"policy": "expert" if by_expert else "reference", "authored": True}
    return trajectory_of(env, provenance) if env.episode.verdict else None


def _repairs(played: _Played, rebuilder: Rebuilder) -> Iterator[Pair]:
    """Pairs a failed first program with the final one.

    Both are written as submissions, so that only the code differs.
    """
    for episode, conversation in played:
        proposal, final = first_proposal(episode), submitted_program(episode)
        reached = merit(episode, conversation.verdict)
        if not (reached and proposal and final):
            continue
        verdict = graded_in_full(proposal, episode, rebuilder)
        if verdict and reached - merit(episode, verdict) >= LEAST_GAP:
            rejected = replace(_submitting(conversation, proposal.step, proposal.code), verdict=verdict)
            yield Pair("repair", episode, _submitting(conversation, proposal.step, final), rejected, proposal.step)


def _submitting(conversation: Conversation, turn: int, code: str) -> Conversation:
    return replace(conversation, turns=[*conversation.turns[:turn], [{"role": "assistant", "content": fenced(code)}]])


def _split(kind: str, episode: Trajectory, chosen: Conversation, rejected: Conversation) -> Pair | None:
    for turn, (one, other) in enumerate(zip(chosen.spoken(), rejected.spoken(), strict=False)):
        if one != other:
            return Pair(kind, episode, chosen, rejected, turn)
    return None
