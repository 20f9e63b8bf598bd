"""Converts an episode into Harbor's Agent Trajectory Interchange Format (ATIF). The reward goes under `extra`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..envs.replies import all_reasoning, visible_text
from .columns import loadable
from .format import StepRecord, Trajectory, replies_of
from .picture_folder import PictureFolder
from .proposals import answered_calls
from .rebuild import Rebuilder

_METRICS = {"input_tokens": "total_prompt_tokens", "output_tokens": "total_completion_tokens", "cost": "total_cost_usd"}


def atif_of(
    episode: Trajectory, extra: dict[str, Any], strip_reasoning: bool, rebuilder: Rebuilder, folder: Path | None
) -> dict[str, Any]:
    """Returns the episode in ATIF. That refers to pictures by path, so they are kept only if a `folder` is given."""
    provenance = episode["provenance"]
    picture_folder = PictureFolder(folder / "images", rebuilder) if folder else None
    writer = _Writer(episode["options"].get("open_reasoning"), strip_reasoning, picture_folder)
    system_prompt = provenance.get("system_prompt")
    steps: list[dict[str, Any]] = [{"source": "system", "message": system_prompt}] if system_prompt else []
    steps.append(
        {
            "source": "user",
            "message": writer.content(episode["prompt"], picture_folder.of_prompt(episode) if picture_folder else []),
        }
    )
    steps += [writer.agent_step(step, number) for number, step in enumerate(episode["steps"], 1)]
    version = provenance.get("versions", {}).get("assaygym", "unknown")
    agent: dict[str, Any] = {"name": "assaygym", "version": version, "model_name": provenance.get("policy", "unknown")}
    if "tools" in episode:
        agent["tool_definitions"] = episode["tools"]
    metrics = {_METRICS[name]: value for name, value in provenance.get("usage", {}).items() if name in _METRICS}
    return {
        "schema_version": "ATIF-v1.7",
        "agent": agent,
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": {**metrics, "total_steps": len(steps)},
        "extra": extra,
    }


@dataclass(frozen=True)
class _Writer:
    open_reasoning: str | None
    strip_reasoning: bool
    picture_folder: PictureFolder | None

    def agent_step(self, step: StepRecord, number: int) -> dict[str, Any]:
        record: dict[str, Any] = {"source": "agent", "message": visible_text(step["action"], self.open_reasoning)}
        if not self.strip_reasoning and (reasoning := all_reasoning(step["action"], self.open_reasoning)):
            record["reasoning_content"] = reasoning
        results = [{"content": self.content(reply["content"], reply.get("pictures", []))} for reply in replies_of(step)]
        for position, (call, result) in enumerate(zip(answered_calls(step), results, strict=False), 1):
            result["source_call_id"] = f"call_{number}_{position}"
            arguments = dict(call.arguments or {})
            if not self.picture_folder:  # JSON Lines is loaded by `datasets`
                arguments = {name: loadable(value) for name, value in arguments.items()}
            entry = {"tool_call_id": result["source_call_id"], "function_name": call.name, "arguments": arguments}
            record.setdefault("tool_calls", []).append(entry)
        return record | ({"observation": {"results": results}} if results else {})

    def content(self, text: str, attachments: Sequence[Mapping[str, str]]) -> Any:
        parts = [
            {
                "type": "image",
                "source": {"media_type": item["media_type"], "path": f"images/{self.picture_folder.store(item).name}"},
            }
            for item in attachments
            if self.picture_folder and item["media_type"] in ("image/png", "image/jpeg")
        ]
        return [{"type": "text", "text": text}, *parts] if parts else text
