"""A policy behind any OpenAI-compatible chat endpoint."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ..tasks.requirements import require_extra
from ..trajectories.format import Message, Usage
from .policies import Reply

_RESERVED = frozenset({"model", "messages", "tools", "stream", "n"})
#: OpenAI's code, and the words of vLLM, SGLang and llama.cpp, for a conversation that no longer fits.
_CONTEXT_FULL = ("context_length_exceeded", "maximum context length", "context size", "model's context length")


class HostedModel:
    """`sampling` goes into each request as it is. `prices` are those of a million input and output tokens.

    The key is read from the environment variable `key_variable`. The client tries rate limits, server errors and
    time-outs again, `retries` times, and honours Retry-After.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        sampling: Mapping[str, Any] | None = None,
        prices: tuple[float, float] | None = None,
        key_variable: str = "OPENAI_API_KEY",
        timeout_seconds: float = 600,
        retries: int = 4,
    ) -> None:
        require_extra("models", "openai", "A hosted model")
        import openai

        self.model, self.sampling, self.prices = model, dict(sampling or {}), prices
        if reserved := _RESERVED & self.sampling.keys():
            raise ValueError(f"{min(reserved)} is set by the runner, and is no sampling setting")
        if prices and min(prices) < 0:
            raise ValueError(f"prices cannot be negative: {prices}")
        self._key = os.environ.get(key_variable, "").strip()
        if not self._key and not (base_url or os.environ.get("OPENAI_BASE_URL")):
            raise ValueError(f"give the server's base URL, or set {key_variable} for OpenAI's own")
        self._client = openai.OpenAI(
            base_url=base_url, api_key=self._key or "none", timeout=timeout_seconds, max_retries=retries
        )

    def __call__(self, messages: Sequence[Message], tools: list[dict[str, Any]] | None = None) -> Reply:
        """A fault that every request would meet, such as a refused key, raises ValueError."""
        import openai

        request: dict[str, Any] = {"messages": for_chat_api(messages), **({"tools": tools} if tools else {})}
        try:
            raw = self._client.chat.completions.with_raw_response.create(
                model=self.model, extra_body=self.sampling, **request
            )
        except openai.APIError as error:
            return self._failed(error, getattr(error, "status_code", None))
        try:
            return self._read(raw.http_response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            return Reply(abort="provider_error", error=self._redacted(f"not a chat completion: {raw.text}"))

    def _read(self, body: dict[str, Any]) -> Reply:
        usage, choice = self._usage(body.get("usage") or {}), body["choices"][0]
        kept = ("content", "tool_calls", "reasoning_content", "reasoning")
        message = {name: value for name in kept if (value := choice["message"].get(name))}
        content = message.get("content") or choice["message"].get("refusal") or ""
        plain = message.keys() <= {"content"} and isinstance(content, str)
        action = content if plain else {"role": "assistant", **message, "content": content}
        if choice.get("finish_reason") == "length":
            return Reply(action, usage, abort="token_limit")
        if choice.get("finish_reason") in ("content_filter", "error", "abort"):
            return Reply(action, usage, abort="provider_error", error=f"the reply ended in {choice['finish_reason']}")
        return Reply(action, usage) if action else Reply("", usage, abort="provider_error", error="the reply was empty")

    def _usage(self, reported: Mapping[str, Any]) -> Usage:
        sent, received = reported.get("prompt_tokens"), reported.get("completion_tokens")
        if sent is None or received is None:
            return {}
        usage: Usage = {"input_tokens": int(sent), "output_tokens": int(received)}
        if self.prices:
            usage["cost"] = (sent * self.prices[0] + received * self.prices[1]) / 1e6
        return usage

    def _failed(self, error: Exception, status: int | None) -> Reply:
        details = f"{type(error).__name__}: {getattr(error, 'body', None) or error}"
        reason = self._redacted(details)
        if status in (401, 402, 403, 404) or "insufficient_quota" in details:
            raise ValueError(f"the server refuses to run {self.model}: {reason}") from None
        too_long = status in (400, 413) and any(words in details for words in _CONTEXT_FULL)
        return Reply(abort="token_limit" if too_long else "provider_error", error=reason)

    def _redacted(self, text: str) -> str:
        """Servers quote the key in their errors."""
        return (text.replace(self._key, "[key]") if self._key else text)[:500]


def for_chat_api(messages: Sequence[Message]) -> list[Message]:
    """The API takes a `tool` message only for a call with an id, so the results of written calls come from the user."""
    sent: list[Message] = []
    for message in messages:
        if message["role"] != "tool":
            sent.append(message)
            continue
        content = message["content"].encode(errors="replace").decode() or "(no output)"
        if "tool_call_id" in message:
            sent.append({"role": "tool", "tool_call_id": message["tool_call_id"], "content": content})
        elif sent[-1]["role"] == "user":
            sent[-1] = {"role": "user", "content": f"{sent[-1]['content']}\n{content}"}
        else:
            sent.append({"role": "user", "content": content})
    return sent
