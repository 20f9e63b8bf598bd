"""Preference pairs from the episodes of one task under one set of options. Chosen succeeded; rejected failed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice, zip_longest

from ..envs.replies import fenced
from .conversation import Conversation, conversation_of
from .format import Trajectory
from .proposals import first_proposal, graded_in_full, submitted_program
from .rebuild import Rebuilder
from .record import trajectory_of


@dataclass(frozen=True)
class Pair:
    """`kind` is "samples", "mistake" or "repair". The two sides say the same until `turn`."""

    kind: str
    episode: Trajectory  # the rejected side's
    chosen: Conversation
    rejected: Conversation
    turn: int


def pairs_of(episodes: Sequence[Trajectory], rebuilder: Rebuilder, strip_reasoning: bool) -> Iterator[Pair]:
    """The kinds take turns, so that a cap keeps some of each."""
    played = [(episode, conversation_of(episode, strip_reasoning)) for episode in episodes]
    authored = [item for item in played if item[0]["provenance"].get("authored")]
    observed = [item for item in played if not item[0]["provenance"].get("authored")]
    kinds = (_samples(observed), _mistakes(authored, rebuilder), _repairs(observed, rebuilder))
    return filter(None, chain.from_iterable(zip_longest(*kinds)))


_Played = Sequence[tuple[Trajectory, Conversation]]


def _samples(played: _Played) -> Iterator[Pair | None]:
    """Each of a model's episodes is in at least one pair, and there are no more pairs than episodes."""
    by_model: dict[str, tuple[list[Conversation], list[tuple[Trajectory, Conversation]]]] = {}
    for episode, conversation in played:
        right, wrong = by_model.setdefault(episode["provenance"].get("policy", ""), ([], []))
        if conversation.verdict["success"]:
            right.append(conversation)
        else:
            wrong.append((episode, conversation))
    for right, wrong in by_model.values():
        for chosen, (episode, rejected) in islice(zip(cycle(right), cycle(wrong)), max(len(right), len(wrong))):
            yield _split("samples", episode, chosen, rejected)


def _mistakes(played: _Played, rebuilder: Rebuilder) -> Iterator[Pair | None]:
    wrong = [item for item in played if not item[1].verdict["success"]]
    right = [conversation for _, conversation in played if conversation.verdict["success"]]
    if wrong and not right:
        env = rebuilder.reset_to(wrong[0][0])
        for action in env.solution():
            env.step(action)
        solved = conversation_of(trajectory_of(env, wrong[0][0]["provenance"]), strip_reasoning=False)
        right = [solved] * solved.verdict["success"]
    for episode, rejected in wrong if right else []:
        yield _split("mistake", episode, right[0], rejected)


def _repairs(played: _Played, rebuilder: Rebuilder) -> Iterator[Pair]:
    """Both programs stand as plain submissions where the first was proposed, so that only the code differs."""
    for episode, conversation in played:
        proposal, final = first_proposal(episode), submitted_program(episode)
        if not (conversation.verdict["success"] and proposal and final):
            continue
        verdict = graded_in_full(proposal, episode, rebuilder)
        if verdict and not verdict["success"]:
            rejected = replace(_submitting(conversation, proposal.step, proposal.code), verdict=verdict)
            yield Pair("repair", episode, _submitting(conversation, proposal.step, final), rejected, proposal.step)


def _submitting(conversation: Conversation, turn: int, code: str) -> Conversation:
    return replace(conversation, turns=[*conversation.turns[:turn], [{"role": "assistant", "content": fenced(code)}]])


def _split(kind: str, episode: Trajectory, chosen: Conversation, rejected: Conversation) -> Pair | None:
    for turn, (one, other) in enumerate(zip(chosen.spoken(), rejected.spoken(), strict=False)):
        if one != other:
            return Pair(kind, episode, chosen, rejected, turn)
    return None
