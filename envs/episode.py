"""The one episode loop. A reply becomes tool calls, the calls run in order, and a submission becomes a verdict."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

from ..graders import Outcome, Verdict
from ..graders.json_objects import is_finite, last_object
from ..graders.runner import Runner
from ..graders.verdict import TRUNCATING, UNSCORED
from ..sandbox import Call, Tier
from ..tasks.building import Built
from ..tasks.tools import Attachment, ToolResult
from .boundary import GuardedReferee
from .call_forms import ToolCall
from .prompt import prompt, reminder
from .replies import Action, exceeds, python_blocks, tool_calls, visible_text
from .rules import Rules
from .workbench import Workbench

SUBMITTED = "Submitted."
AFTER_SUBMISSION = "Not run: the first submission is final."
_BLOCK_NOT_RUN = "[The fenced block was not run: in a reply with tool calls, only the calls run.]"
_OUT_OF_TURNS = Verdict("turn_limit", feedback="The turns ran out before a submission.")


@dataclass(frozen=True)
class Step:
    """One action of the model, and what the environment answered.

    `reward` is None on the last step of an unscored episode. `replies` holds the answer as chat messages, without
    pictures. If any message came with pictures, `pictures` has an entry for each message.
    """

    action: Action
    observation: str
    reward: float | None
    terminated: bool
    truncated: bool
    replies: tuple[Mapping[str, Any], ...] = ()
    pictures: tuple[tuple[Attachment, ...], ...] = ()

    @property
    def attachments(self) -> list[Attachment]:
        return [picture for pictures in self.pictures for picture in pictures]


class Episode:
    """One task, played from its prompt to its verdict.

    `aborted` is true if the episode was ended from outside, so that its last action was not played. `cut_short` is true
    if a wrapper's step limit ended it.
    """

    def __init__(self, built: Built, rules: Rules, tier: Tier, reward: str) -> None:
        self.built, self.rules, self.prompt = built, rules, prompt(rules)
        self.steps: list[Step] = []
        self.verdict: Verdict | None = None
        self.submission: str | None = None
        self.aborted = self.cut_short = self.closed = False
        self.workbench = Workbench(rules, tier)
        self._reward, self._tier = reward, tier
        self._referee = GuardedReferee(built, self.workbench.runner)

    def play(self, action: Action, *, run_python: bool = True) -> Step:
        """Runs the calls in one reply, and returns the step.

        Regrading sets `run_python` to False. That is safe, because nothing that the `python` tool does can reach the
        referee.
        """
        limit = self.rules.limits.action_bytes
        if exceeds(action, limit):
            refusal = f"The reply is longer than {limit} bytes, so it was not read."
            return self._spend_turn(action, refusal, "resource_limit")
        calls, written = self.rules.calls_in(action)
        if not calls:
            return self._spend_turn(action, reminder(self.rules), "bad_format")

        # A notebook tells the model when its time is used up, and the model may then still submit.
        warned = not self.rules.persistent or (self.workbench.runner.exhausted and any(map(self._runs_code, calls)))
        results = [self._call(call, position, run_python) for position, call in enumerate(calls)]
        if written and self.rules.persistent and _ends_in_a_program(action, self.rules):
            results[-1] = replace(results[-1], text=f"{results[-1].text}\n{_BLOCK_NOT_RUN}")
        replies = [_tool_message(call, result.text) for call, result in zip(calls, results, strict=True)]
        if not written and calls[0].name == "submit":
            replies = []
        if self.verdict is None and self.workbench.runner.exhausted and warned:
            self.verdict = Verdict("resource_limit", feedback="The episode's CPU time was used up.")
        if self.verdict is None and self.rules.one_step and all(c.fault or c.name == "submit" for c in calls):
            self.verdict = Verdict("bad_format", feedback=results[0].text)
        pictures = tuple(result.pictures for result in results)
        observation = "\n".join(result.text for result in results)
        return self._close_turn(action, observation, replies, pictures if any(pictures) else ())

    def abort(self, outcome: Outcome, action: Action, reason: str) -> Step:
        """Ends the episode with this outcome, and records the action without playing it."""
        self.verdict, self.aborted = Verdict(outcome, feedback=reason), True
        return self._close_turn(action, "", [])

    def cut_after_last_step(self) -> Step:
        """Turns the latest step into the last one, as if the turns had run out there."""
        self.verdict, self.cut_short = _OUT_OF_TURNS, True
        last = self.steps.pop()
        return self._close_turn(last.action, last.observation, last.replies, last.pictures)

    def close(self) -> None:
        """Frees the notebook's process and closes the referee. The steps and messages can still be read."""
        self.closed = True
        self.workbench.close()
        self._referee.close()

    def messages(self) -> list[dict[str, Any]]:
        messages = [_with_attachments({"role": "user", "content": self.prompt}, self.rules.public.attachments)]
        for step in self.steps:
            if step.action or not (self.aborted and step is self.steps[-1]):
                messages.append(_assistant_message(step.action))
            messages += map(_with_attachments, step.replies, step.pictures or repeat(()))
        return messages

    def _spend_turn(self, action: Action, note: str, outcome_in_one_step: Outcome) -> Step:
        """Answers a reply that held nothing to run. It costs a turn, so it ends a one-step episode."""
        if self.rules.one_step:
            self.verdict = Verdict(outcome_in_one_step, feedback=note)
        # A chat API refuses a history in which a call with an id has no answer.
        replies = [_tool_message(call, note) for call in tool_calls(action, "", self.rules.limits.calls_per_turn + 1)]
        if not replies and not self.verdict:
            replies.append({"role": "user", "content": note})
        return self._close_turn(action, note, replies)

    def _close_turn(
        self,
        action: Action,
        observation: str,
        replies: Sequence[Mapping[str, Any]],
        pictures: tuple[tuple[Attachment, ...], ...] = (),
    ) -> Step:
        """Records the step. If there is a verdict, or no turn is left, it also ends the episode and sets the reward."""
        if self.verdict is None and len(self.steps) + 1 >= self.rules.max_turns:
            self.verdict = _OUT_OF_TURNS
        verdict = self.verdict
        reward: float | None = 0.0
        if verdict:
            self.close()
            earned = verdict.score if self._reward == "partial" else verdict.success
            reward = None if verdict.outcome in UNSCORED else float(earned)
        truncated = verdict is not None and verdict.outcome in TRUNCATING | UNSCORED
        terminated = verdict is not None and not truncated
        self.steps.append(Step(action, observation, reward, terminated, truncated, tuple(replies), pictures))
        return self.steps[-1]

    def _runs_code(self, call: ToolCall) -> bool:
        return call.name in self.rules.callable_tools and self.rules.callable_tools[call.name].runs_code

    def _call(self, call: ToolCall, position: int, run_python: bool) -> ToolResult:
        if refusal := self._refusal(call, position):
            return ToolResult(refusal)
        assert call.arguments is not None
        if call.name == "submit":
            return ToolResult(self._submit(call.arguments))
        if call.name == "python":
            return self.workbench.python(call.arguments["code"]) if run_python else ToolResult("")
        result = self._referee.call(call.name, call.arguments)
        self.workbench.add_files(result.files)
        return result

    def _refusal(self, call: ToolCall, position: int) -> str:
        """Returns the reason why this call may not run, or an empty string if it may."""
        if self.verdict:
            return AFTER_SUBMISSION
        if position >= self.rules.limits.calls_per_turn:
            return f"Not run: a reply may hold {self.rules.limits.calls_per_turn} calls."
        if call.fault or call.arguments is None:
            return f"The call was not run: {call.fault}."
        tool = self.rules.callable_tools.get(call.name)
        if tool is None:
            return f"There is no tool {call.name[:40]!r} here. The tools are: {', '.join(self.rules.tools)}."
        if tool.name == "submit":
            return ""
        # JSON has no NaN, but Python reads one, and it passes every bound of a schema.
        if name := next((name for name, value in call.arguments.items() if not is_finite(value)), None):
            return f"The call was not run: the argument {name[:40]} holds a number that is not finite."
        return tool.refusal(call.arguments)

    def _submit(self, arguments: Mapping[str, Any]) -> str:
        """Grades a submission, and returns the observation. A program that stands for an answer is run first."""
        rules, code = self.rules, arguments.get("code")
        grading = Runner(rules.limits, self._tier)  # a budget of its own, whatever exploring has left
        if arguments.keys() == {"answer"} and not rules.public.program:
            answer = arguments["answer"]
            self._grade(answer if isinstance(answer, str) else json.dumps(answer), grading)
        elif arguments.keys() == {"code"} and isinstance(code, str) and rules.public.program:
            self._grade(code, grading)
        elif arguments.keys() == {"code"} and isinstance(code, str) and rules.code_tools:
            result = grading.run(self.workbench.fresh_call(code))
            if result.ending == "ok":
                self._grade(last_object(result.stdout) or "", grading)
            else:
                self.verdict = Verdict.of_failed_run(result)
            return result.output
        else:
            parameter = rules.submit_tool.parameter
            return (
                f"Nothing was submitted: submit takes one argument, {parameter!r}, which holds the whole {parameter}."
            )
        return SUBMITTED

    def _grade(self, submission: str, runner: Runner) -> None:
        self.submission, self.verdict = submission, self._referee.grade(submission, runner)


def program_call(rules: Rules, code: str) -> Call:
    """A call that runs the code with the task's libraries and with the files that the task starts with."""
    return Call(code, rules.public.libraries, rules.public.files, rules.public.modules)


def _ends_in_a_program(action: Action, rules: Rules) -> bool:
    """Tells whether a fenced program follows the reply's tool calls.

    Such a program is not run. In a notebook the model must be told so, or it goes on as if the variables existed.
    """
    _, closing, rest = visible_text(action, rules.open_reasoning).rpartition("</tool_call>")
    return bool(closing) and any(block.certain for block in python_blocks(rest))


def _with_attachments(message: Mapping[str, Any], attachments: Sequence[Attachment]) -> dict[str, Any]:
    if not attachments:
        return dict(message)
    return {**message, "content": [{"type": "text", "text": message["content"]}, *map(_attachment_part, attachments)]}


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
