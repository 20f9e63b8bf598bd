"""Converts an episode's messages into a form that chat servers accept. The episode's own record is not changed."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from ..envs.call_forms import read_call
from ..graders.json_objects import is_finite
from ..trajectories.format import Message


def for_chat_api(messages: Sequence[Message]) -> list[Message]:
    """Returns the messages as a chat server wants them, whatever the model has replied.

    If a server refused the history, the episode would be unscored, and the model would have escaped its zero.
    """
    sent: list[Message] = []
    for are_results, run in groupby(messages, key=lambda message: message["role"] == "tool"):
        if are_results:
            results = list(run)
            sent[-1] = _with_answered_calls(sent[-1], results)
            sent += _results(results)
        else:
            sent += run
    # A lone surrogate cannot be sent as UTF-8.
    cleaned: list[Message] = json.loads(json.dumps(sent, ensure_ascii=False).encode(errors="replace"))
    return cleaned


def _with_answered_calls(said: Message, results: list[Message]) -> Message:
    """Repairs a message and its results. Servers want an answer to each call, and arguments that are a JSON object."""
    if not isinstance(said.get("tool_calls"), list):
        return said
    answered = [
        (call, result) for call, result in zip(said["tool_calls"], results, strict=False) if "tool_call_id" in result
    ]
    calls = [{**call, "type": "function", "function": _function(call)} for call, _ in answered]
    rest = {name: value for name, value in said.items() if name != "tool_calls"}
    return {**rest, "tool_calls": calls} if calls else rest


def _function(call: dict[str, Any]) -> dict[str, str]:
    """Returns a call's function. Valid arguments go back exactly as they came, so the server's prefix cache holds."""
    read = read_call(call)
    try:
        text = call["function"]["arguments"]
        sound = json.loads(text) == read.arguments and is_finite(read.arguments)
    except (LookupError, TypeError, ValueError, RecursionError):
        sound = False
    if not sound or read.fault:
        text = json.dumps(read.arguments if read.arguments and is_finite(read.arguments) else {})
    return {"name": read.name or "unreadable", "arguments": text}


def _results(results: list[Message]) -> list[Message]:
    """Converts the results of calls.

    A `tool` message needs the id of a call, and can hold only text. Everything else goes into one message from the
    user.
    """
    sent, texts, pictures = [], [], list[Any]()
    for result in results:
        text, *parts = [{"text": result["content"]}] if isinstance(result["content"], str) else result["content"]
        content = text["text"] or "(no output)"
        pictures += parts
        if "tool_call_id" in result:
            sent.append({"role": "tool", "tool_call_id": result["tool_call_id"], "content": content})
        else:
            texts.append(content)
    if pictures:
        caption = "\n".join(texts) or "The pictures from those calls:"
        sent.append({"role": "user", "content": [{"type": "text", "text": caption}, *pictures]})
    elif texts:
        sent.append({"role": "user", "content": "\n".join(texts)})
    return sent
