"""One entry of the page: an episode, or a task that has none yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...graders import Outcome
from ...graders.verdict import UNSCORED
from ...tasks.hashing import digest_of
from ...tasks.task_id import TaskId
from ..format import Trajectory
from .turns import Part

#: What each outcome means. The page says this even where it has no feedback from the grader.
MEANING: Mapping[Outcome, str] = {
    "success": "",
    "wrong_answer": "The submission was graded, and did not pass.",
    "bad_format": "No answer could be read, or it did not have the form that the task asks for.",
    "execution_error": "The submitted program raised an error or crashed.",
    "resource_limit": "A program or a reply went past a limit on time, memory or size.",
    "turn_limit": "The turns ran out before a submission.",
    "token_limit": "The reply was cut off, or the conversation grew too long for the model.",
    "provider_error": "The model's server failed, so the episode has no reward.",
    "infrastructure_error": "The sandbox or the task's own code failed, so the episode has no reward.",
}


@dataclass(frozen=True)
class Exhibit:
    """A picture or a PDF. `key` is its place in the page's table of files, so that episodes of one task share it."""

    title: str
    key: int
    is_pdf: bool = False
    shows_reference: bool = False


@dataclass
class Entry:
    """`feedback` is the grader's, and `remark` is ours, such as why the task could not be rebuilt."""

    task_id: str
    digest: str
    prompt: str
    episode: Trajectory | None = None
    settings: list[str] = field(default_factory=list)
    turns: list[list[Part]] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    feedback: str = ""
    remark: str = ""

    @property
    def name(self) -> str:
        """The entry's name in the address. It depends on the episode alone, and not on its place in the files."""
        if not (episode := self.episode):
            return digest_of(self.task_id, self.digest)[:10]
        who = [episode["provenance"].get(key) for key in ("policy", "sample", "mistake")]
        actions = [step["action"] for step in episode["steps"]]
        return digest_of(self.task_id, self.digest, who, self.settings, actions)[:10]

    @property
    def failed(self) -> bool:
        """Whether the model failed, by the recorded verdict or by a regraded one."""
        verdicts = [self.episode["verdict"], self.episode.get("regraded")] if self.episode else []
        return any(verdict and verdict["outcome"] not in UNSCORED | {"success"} for verdict in verdicts)

    @property
    def facets(self) -> dict[str, str]:
        """The values by which the page filters."""
        task_id, episode = TaskId.parse(self.task_id), self.episode
        return {
            "suite": task_id.family.partition("/")[0],
            "family": task_id.family,
            "level": str(task_id.level),
            "model": episode["provenance"].get("policy", "unknown") if episode else "none",
            "outcome": episode["verdict"]["outcome"] if episode else "not played",
        }
