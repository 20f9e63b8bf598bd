"""A policy behind any OpenAI-compatible chat endpoint."""

import copy
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Self

from ..envs.driver import Reply, Usage, context_is_full, reply_from_server
from ..tasks.requirements import require_extra
from ..trajectories.format import Message
from .chat_api import for_chat_api as for_chat_api

_RESERVED = frozenset({"model", "messages", "tools", "stream", "n"})
#: How OpenAI, Anthropic, Gemini, vLLM, SGLang, TGI and llama.cpp say that a conversation does not fit.
CONTEXT_FULL = re.compile(
    r"context[ _](length|size|window|limit)|maximum (model|prompt|allowed) length|max_model_len"
    r"|too many (input )?tokens|(prompt|input) (is )?too long|input token count|`inputs` (tokens|must have less than)",
    re.IGNORECASE,
)
_CAPS = ("max_tokens", "max_completion_tokens")
_KEPT = ("content", "tool_calls", "reasoning_content", "reasoning", "reasoning_details")
#: The client gives up on a server that asks it to wait longer than the first. We wait up to the second.
_CLIENT_WAITS_SECONDS, _LONGEST_WAIT_SECONDS = 120, 3600


class HostedModel:
    """A policy that asks a model on a server for each reply.

    `sampling` goes into each request as it is. `prices` are those of a million input tokens and a million output
    tokens. The key is read from the environment variable `key_variable`. After a rate limit, a server error or a
    time-out, the request is sent again up to `retries` times, and Retry-After is honoured.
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
        self._cap_name = "max_tokens"
        self._key = os.environ.get(key_variable, "").strip()
        if not self._key and not (base_url or os.environ.get("OPENAI_BASE_URL")):
            raise ValueError(f"give the server's base URL, or set {key_variable} for OpenAI's own")
        self._client = openai.OpenAI(
            base_url=base_url, api_key=self._key or "none", timeout=timeout_seconds, max_retries=retries
        )

    def for_sample(self, sample: int) -> Self:
        """Returns the policy for a task's sample n. It gets the seed plus n, or all samples would be the same."""
        if not sample or type(self.sampling.get("seed")) is not int:
            return self
        twin = copy.copy(self)
        twin.sampling = self.sampling | {"seed": self.sampling["seed"] + sample}
        return twin

    def __call__(self, messages: Sequence[Message], tools: list[dict[str, Any]] | None = None) -> Reply:
        """Returns the model's reply.

        A fault that every request would meet, such as a refused key, raises ValueError.
        """
        import openai

        request: dict[str, Any] = {"messages": for_chat_api(messages), **({"tools": tools} if tools else {})}
        sampling = dict(self.sampling)
        while True:
            if "max_tokens" in sampling:
                sampling[self._cap_name] = sampling.pop("max_tokens")
            try:
                raw = self._send(request, sampling)
                break
            except openai.APIError as error:
                details = f"{type(error).__name__}: {getattr(error, 'body', None) or error}"
                status = getattr(error, "status_code", None)
            if status in (400, 413, 422) and CONTEXT_FULL.search(details):
                ending = context_is_full(messages, self._redacted(details))
                if ending.abort != "token_limit" or not sampling.keys() & _CAPS:
                    return ending
                # Some servers refuse a conversation that fits, if the longest allowed reply would not.
                sampling = {name: value for name, value in sampling.items() if name not in _CAPS}
            elif status == 400 and "max_tokens" in sampling and "max_completion_tokens" in details:
                self._cap_name = "max_completion_tokens"  # many open servers ignore this name, so it is not tried first
            else:
                return self._failed(details, status)
        try:
            return self._read(raw.http_response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            return Reply(abort="provider_error", error=self._redacted(f"not a chat completion: {raw.text}"))

    def _send(self, request: Mapping[str, Any], sampling: Mapping[str, Any]) -> Any:
        """Sends one request. The client retries on its own, so this only adds the waits that are too long for it."""
        import openai

        create = self._client.chat.completions.with_raw_response.create
        for _ in range(self._client.max_retries):
            try:
                return create(model=self.model, extra_body=sampling, **request)
            except openai.APIError as error:
                if not _CLIENT_WAITS_SECONDS < (wait := _seconds_to_wait(error)) <= _LONGEST_WAIT_SECONDS:
                    raise
            time.sleep(wait)
        return create(model=self.model, extra_body=sampling, **request)

    def _read(self, body: dict[str, Any]) -> Reply:
        usage, choice = self._usage(body.get("usage") or {}), body["choices"][0]
        message = {name: value for name in _KEPT if (value := choice["message"].get(name))}
        content = message.get("content") or choice["message"].get("refusal") or ""
        plain = message.keys() <= {"content"} and isinstance(content, str)
        action = content if plain else {"role": "assistant", **message, "content": content}
        return replace(reply_from_server(action, choice.get("finish_reason"), usage), logprobs=choice.get("logprobs"))

    def _usage(self, reported: Mapping[str, Any]) -> Usage:
        sent, received = reported.get("prompt_tokens"), reported.get("completion_tokens")
        if sent is None or received is None:
            return {}
        usage: Usage = {"input_tokens": int(sent), "output_tokens": int(received)}
        if self.prices:
            usage["cost"] = (sent * self.prices[0] + received * self.prices[1]) / 1e6
        return usage

    def _failed(self, details: str, status: int | None) -> Reply:
        reason = self._redacted(details)
        if status in (401, 402, 404) or "insufficient_quota" in details:
            raise ValueError(f"the server refuses to run {self.model}: {reason}") from None
        return Reply(abort="provider_error", error=reason)

    def _redacted(self, text: str) -> str:
        """Removes the key from a server's error, and shortens it. A placeholder such as `x` or `EMPTY` is left in."""
        is_secret = len(self._key) >= (12 if self._key.isalpha() else 5)
        return (text.replace(self._key, "[key]") if is_secret else text)[:500]


def _seconds_to_wait(error: Exception) -> float:
    """Returns the wait that the server's Retry-After header asks for, whether it gives seconds or a date."""
    asked = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "0")
    try:
        return float(asked)
    except ValueError:
        date = parsedate_tz(asked)
        return mktime_tz(date) - time.time() if date else 0.0
