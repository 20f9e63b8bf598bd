"""An episode in Harbor's Agent Trajectory Interchange Format, which has no place for a reward but `extra`."""

from typing import Any

from ..envs.replies import ToolCall, content_text, python_blocks, visible_text
from .columns import loadable
from .conversation import reasoning_of
from .format import StepRecord, Trajectory, replies_of
from .proposals import calls_in


def atif_of(episode: Trajectory, extra: dict[str, Any], strip_reasoning: bool) -> dict[str, Any]:
    provenance = episode["provenance"]
    system_prompt = provenance.get("system_prompt")
    steps: list[dict[str, Any]] = [{"source": "system", "message": system_prompt}] if system_prompt else []
    steps.append({"source": "user", "message": episode["prompt"]})
    steps += [_agent_step(step, number, strip_reasoning) for number, step in enumerate(episode["steps"], 1)]
    version = provenance.get("versions", {}).get("assaygym", "unknown")
    return {
        "schema_version": "ATIF-v1.7",
        "agent": {"name": "assaygym", "version": version, "model_name": provenance.get("policy", "unknown")},
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "extra": extra,
    }


def _agent_step(step: StepRecord, number: int, strip_reasoning: bool) -> dict[str, Any]:
    action, replies = step["action"], list(replies_of(step))
    message = visible_text(action) if strip_reasoning else content_text(action)
    record: dict[str, Any] = {"source": "agent", "message": message}
    if reasoning_of(action) and not strip_reasoning:
        record["reasoning_content"] = reasoning_of(action)

    calls = calls_in(step)
    if not calls and replies and replies[0].get("name") == "python" and (blocks := python_blocks(visible_text(action))):
        calls = [ToolCall("python", {"code": ([block for block in blocks if block.certain] or blocks)[-1].code})]
    results = [{"content": reply["content"]} for reply in replies]
    for position, (call, result) in enumerate(zip(calls, results, strict=False), 1):
        result["source_call_id"] = f"call_{number}_{position}"
        entry = {
            "tool_call_id": result["source_call_id"],
            "function_name": call.name,
            "arguments": {name: loadable(value) for name, value in (call.arguments or {}).items()},
        }
        record.setdefault("tool_calls", []).append(entry)
    return record | ({"observation": {"results": results}} if results else {})
