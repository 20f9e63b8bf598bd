"""The one episode loop: a reply becomes calls, the calls run in order, and a submission becomes a verdict."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..graders import Outcome, Verdict
from ..graders.json_objects import last_object
from ..graders.runner import Runner
from ..graders.verdict import TRUNCATING, UNSCORED
from ..sandbox import Call, Result, SandboxError, Tier
from ..tasks.building import Built
from ..tasks.task import Attachment
from .prompt import prompt, reminder
from .replies import Action, ToolCall, exceeds, tool_calls, visible_text
from .rules import Rules

SUBMITTED = "Submitted."


@dataclass(frozen=True)
class Step:
    """`reward` is None on the last step of an unscored episode. `replies` are the chat messages that answered it."""

    action: Action
    observation: str
    reward: float | None
    terminated: bool
    truncated: bool
    replies: tuple[Mapping[str, Any], ...] = ()


class Episode:
    def __init__(self, built: Built, rules: Rules, tier: Tier, reward: str) -> None:
        self.built, self.rules, self.prompt = built, rules, prompt(rules)
        self.steps: list[Step] = []
        self.verdict: Verdict | None = None
        self.aborted = False
        self._reward = reward
        self._runner = Runner(rules.limits, tier)
        self._handlers = built.task.private.start_tools(self._runner)

    def play(self, action: Action) -> Step:
        limit = self.rules.limits.action_bytes
        if exceeds(action, limit):
            refusal = f"The reply is longer than {limit} bytes, so it was not read."
            return self._spend_turn(action, refusal, "resource_limit")
        text = visible_text(action)
        written = tool_calls(action, text, self.rules.limits.calls_per_turn + 1)
        implied = None if written else self.rules.implied_call(text)
        if not written and not implied:
            return self._spend_turn(action, reminder(self.rules), "bad_format")

        calls = [implied] if implied else written
        outputs = [self._call(call, position) for position, call in enumerate(calls)]
        replies = [_tool_message(call, output) for call, output in zip(calls, outputs, strict=True)]
        if implied and implied.name == "submit":
            replies = []
        if self.verdict is None and self._runner.exhausted:
            self.verdict = Verdict("resource_limit", feedback="The episode's CPU time was used up.")
        if self.verdict is None and self.rules.one_step and all(c.fault or c.name == "submit" for c in calls):
            self.verdict = Verdict("bad_format", feedback=outputs[0])
        return self._close_turn(action, "\n".join(outputs), replies)

    def abort(self, outcome: Outcome, action: Action, reason: str) -> Step:
        self.verdict, self.aborted = Verdict(outcome, feedback=reason), True
        return self._close_turn(action, "", [])

    def messages(self) -> list[dict[str, Any]]:
        attachments = self.rules.public.attachments
        parts = [{"type": "text", "text": self.prompt}, *map(_attachment_part, attachments)]
        messages: list[dict[str, Any]] = [{"role": "user", "content": parts if attachments else self.prompt}]
        for step in self.steps:
            if step.action or not (self.aborted and step is self.steps[-1]):
                messages.append(_assistant_message(step.action))
            messages += map(dict, step.replies)
        return messages

    def _spend_turn(self, action: Action, note: str, outcome_in_one_step: Outcome) -> Step:
        if self.rules.one_step:
            self.verdict = Verdict(outcome_in_one_step, feedback=note)
        # A chat API refuses a history in which a call with an id has no answer.
        unanswered = [_tool_message(call, note) for call in tool_calls(action, "", 0)]
        return self._close_turn(action, note, unanswered or [{"role": "user", "content": note}] * (not self.verdict))

    def _close_turn(self, action: Action, observation: str, replies: list[dict[str, Any]]) -> Step:
        if self.verdict is None and len(self.steps) + 1 >= self.rules.max_turns:
            self.verdict = Verdict("turn_limit", feedback="The turns ran out before a submission.")
        verdict = self.verdict
        reward: float | None = 0.0
        if verdict and verdict.outcome in UNSCORED:
            reward = None
        elif verdict:
            reward = float(verdict.score if self._reward == "partial" else verdict.success)
        truncated = verdict is not None and verdict.outcome in TRUNCATING | UNSCORED
        terminated = verdict is not None and not truncated
        self.steps.append(Step(action, observation, reward, terminated, truncated, tuple(replies)))
        return self.steps[-1]

    def _call(self, call: ToolCall, position: int) -> str:
        if self.verdict:
            return "Not run: the first submission is final."
        if position >= self.rules.limits.calls_per_turn:
            return f"Not run: a reply may hold {self.rules.limits.calls_per_turn} calls."
        if call.fault or call.arguments is None:
            return f"The call was not run: {call.fault}."
        tool = self.rules.callable_tools.get(call.name)
        if tool is None:
            return f"There is no tool {call.name[:40]!r} here. The tools are: {', '.join(self.rules.tools)}."
        if tool.name == "submit":
            return self._submit(call.arguments)
        argument = call.arguments.get(tool.parameter)
        if argument is None or (tool.runs_code and not isinstance(argument, str)):
            return f"{tool.name} takes one argument, {tool.parameter!r}{', a string' * tool.runs_code}."
        if tool.name == "python":
            return self._run(argument, echo=True).output
        return self._handlers[tool.name](argument)

    def _submit(self, arguments: Mapping[str, Any]) -> str:
        rules, code = self.rules, arguments.get("code")
        if arguments.keys() == {"answer"} and not rules.public.program:
            answer = arguments["answer"]
            self.verdict = self._grade(answer if isinstance(answer, str) else json.dumps(answer))
        elif arguments.keys() == {"code"} and isinstance(code, str) and rules.public.program:
            self.verdict = self._grade(code)
        elif arguments.keys() == {"code"} and isinstance(code, str) and rules.code_tools:
            result = self._run(code, echo=False)
            printed = last_object(result.stdout) or ""
            self.verdict = self._grade(printed) if result.ending == "ok" else Verdict.of_failed_run(result)
            return result.output
        else:
            parameter = rules.tools["submit"].parameter
            return (
                f"Nothing was submitted: submit takes one argument, {parameter!r}, which holds the whole {parameter}."
            )
        return SUBMITTED

    def _run(self, code: str, *, echo: bool) -> Result:
        return self._runner.run(replace(program_call(self.rules, code), echo=echo))

    def _grade(self, submission: str) -> Verdict:
        """If the grader dies, the solution is the control that says whose fault it is."""
        private = self.built.task.private
        for _ in range(2):
            try:
                return private.grade(submission, self._runner)
            except SandboxError:
                raise
            except Exception as error:
                self._require_working_grader(error)
                failure = error
        outcome: Outcome = "execution_error" if self.rules.public.program else "bad_format"
        return Verdict(outcome, feedback=f"The submission could not be graded: {failure!r:.300}")

    def _require_working_grader(self, error: Exception) -> None:
        private = self.built.task.private
        try:
            solution = private.solution()
            control = solution.program if self.rules.public.program else json.dumps(private.reference)
            works = private.grade(control or "", Runner(tier=self._runner.tier)).success
        except Exception:
            works = False
        if not works:
            raise SandboxError(f"the grader of {self.built.id.family} fails on its own solution: {error!r}") from error


def program_call(rules: Rules, code: str) -> Call:
    public = rules.public
    return Call(code, public.libraries, public.files, public.modules)


def _assistant_message(action: Action) -> dict[str, Any]:
    return {"role": "assistant", "content": action} if isinstance(action, str) else json.loads(json.dumps(action))


def _tool_message(call: ToolCall, output: str) -> dict[str, Any]:
    identity = {"tool_call_id": call.id} if call.id is not None else {}
    return {"role": "tool", "name": call.name, **identity, "content": output}


def _attachment_part(attachment: Attachment) -> dict[str, Any]:
    url = f"data:{attachment.media_type};base64,{base64.b64encode(attachment.data).decode()}"
    if attachment.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": attachment.name, "file_data": url}}
