"""What `assay demo` does: it plays a right and a wrong episode in each suite, records them, and replays them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..envs.registration import make
from ..tasks.requirements import MissingExtra
from ..trajectories.record import RecordTrajectory
from ..trajectories.replay import replay

ENV_IDS = (
    "bam/gas-ledger-v0",
    "biogas/underspecified-v0",
    "cad/bore-resize-v0",
    "stem/bonnor-ebert-v0",
    "nasa/detection-limit-log-v0",
    "design/optical-coating-v0",
    "lab/reaction-network-v0",
    "control/attitude-v0",
)


@dataclass(frozen=True)
class Played:
    env_id: str
    played: str
    turns: int
    outcome: str
    reward: float
    replay: str

    @property
    def as_expected(self) -> bool:
        return self.replay == "match" and (self.outcome == "success") == (self.played == "solution")


def demonstrate(path: Path, tell: Callable[[str], None]) -> list[Played]:
    played = []
    for env_id in ENV_IDS:
        try:
            env = make(env_id)
        except MissingExtra as missing:
            tell(f"Left out: {missing}")
            continue
        tell(f"Playing {env_id}")
        recorder = RecordTrajectory(env, path)
        env.reset(seed=0)
        name, wrong = next(iter(env.mistakes().items()))
        labels = {"policy": "mistakes", "mistake": name, "explanation": env.task.private.mistakes()[name].explanation}
        for title, actions, provenance in [
            ("solution", env.solution(), {"policy": "reference"}),
            (name, wrong, labels),
        ]:
            recorder.provenance.clear()
            recorder.provenance.update(provenance, authored=True)
            recorder.reset(seed=0)
            for action in actions:
                _, reward, _, _, info = recorder.step(action)
            played.append((env_id, title, len(actions), info["outcome"], float(reward)))
    tell("Replaying")
    return [Played(*row, result.status) for row, result in zip(played, replay(path), strict=True)]
