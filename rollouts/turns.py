"""Serves trainers that keep the conversation themselves, and need only the messages that the env adds to it."""

from typing import Any

from ..envs.driver import request_of
from ..envs.env import AssayEnv
from ..envs.replies import content_text
from .chat_api import for_chat_api


def answer_to_last_reply(env: AssayEnv, *, pictures: bool = False, tool_role: bool = False) -> list[dict[str, Any]]:
    """Returns the messages that follow the model's last one.

    The result of a call that has no id is given as a user's message, unless `tool_role` is set.
    """
    messages, _ = request_of(env)
    last = max(place for place, message in enumerate(messages) if message["role"] == "assistant")
    answer = messages[last + 1 :]
    if not pictures:
        answer = [{**message, "content": content_text(message)} for message in answer]
    return answer if tool_role else for_chat_api([messages[last], *answer])[1:]


def unscored_reason(env: AssayEnv) -> str:
    """Says why an episode that has ended has no reward."""
    *_, info = env.last_result()
    return f"{info['task_id']} is unscored ({info['outcome']}): {info['feedback']}"
