"""What the model may do in one episode: which tools it has, and which call a plain reply stands for."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from ..graders.json_objects import object_spans, read_strictly, require_shallow
from ..sandbox import Limits
from ..tasks.task import Public
from ..tasks.tools import AnyTool, Shorthand, ToolSpec
from .call_forms import DECODER, ToolCall, unmarked_calls
from .replies import Action, Block, block_to_run, python_blocks, tool_calls, visible_text

_CODE = {"type": "string", "description": "A complete Python program."}
_PYTHON = ToolSpec(
    "python",
    "Runs a Python program in a fresh interpreter and returns its output, with the value of a last bare expression.",
    "code",
    _CODE,
    runs_code=True,
)
_NOTEBOOK = replace(
    _PYTHON,
    description="Runs Python code in the episode's notebook, and returns its output with the value of a last bare "
    "expression.",
    parameter_schema={"type": "string", "description": "Python code."},
)


@dataclass(frozen=True)
class Rules:
    """The options of one episode, with the tools that follow from them.

    Rules see only the public half of the task, so nothing that is built from them can give the answer away.
    `code_tools` is the env's option `tools`. `open_reasoning` is the mark that ends reasoning which the chat template
    has opened.
    """

    public: Public
    max_turns: int
    code_tools: bool
    protocol: str
    limits: Limits
    persistent: bool = False
    open_reasoning: str | None = None

    @property
    def one_step(self) -> bool:
        return self.max_turns == 1

    @cached_property
    def callable_tools(self) -> dict[str, AnyTool]:
        """The tools whose calls are accepted, by name."""
        python = _NOTEBOOK if self.persistent else _PYTHON
        allowed = [tool for tool in (python, *self.public.tools) if self.code_tools or not tool.runs_code]
        return {tool.name: tool for tool in (*allowed, self.submit_tool)}

    @property
    def tools(self) -> dict[str, AnyTool]:
        """The tools that the model is told of.

        A one-step episode offers only `submit`, since no later reply could use the result of another tool.
        """
        return {"submit": self.submit_tool} if self.one_step else self.callable_tools

    @cached_property
    def submit_tool(self) -> ToolSpec:
        if self.public.program:
            return ToolSpec("submit", f"Submits {self.public.program.noun}, and ends the episode.", "code", _CODE)
        assert self.public.answer
        schema = {"type": "object", **self.public.answer.schema()}
        return ToolSpec("submit", "Submits the answer, and ends the episode.", "answer", schema)

    @property
    def shorthands(self) -> list[tuple[ToolSpec, Shorthand]]:
        """The tools that can be called by a bare JSON object, each with the key that marks such an object."""
        return [(tool, tool.shorthand) for tool in self.tools.values() if isinstance(tool, ToolSpec) and tool.shorthand]

    def tool_schemas(self) -> list[dict[str, Any]]:
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
            for tool in self.tools.values()
        ]
        return [{"type": "function", "function": function} for function in functions]

    def calls_in(self, action: Action) -> tuple[list[ToolCall], bool]:
        """Returns a reply's calls, and whether it wrote them as tool calls or only implied one.

        It returns one call more than may run, so that the model can be told of the limit.
        """
        text, most = visible_text(action, self.open_reasoning), self.limits.calls_per_turn + 1
        calls, written = tool_calls(action, text, most), True
        if not calls:
            implied = self.implied_call(text)
            # An object that is shaped like a call is never submitted as an answer.
            if implied is None or "answer" in (implied.arguments or ()):
                prose, _ = _outside(text, [block for block in python_blocks(text) if block.certain])
                calls = list(islice(unmarked_calls(prose, self._is_answer), most))
            if implied and not calls:
                calls, written = [implied], False
        return [self._understood(call) for call in calls] if written else calls, written

    def implied_call(self, text: str) -> ToolCall | None:
        """Returns the call that a reply without tool calls stands for. A fenced program means `python` or `submit`."""
        candidates = python_blocks(text)
        if program := self.public.program:
            asked_for = [block for block in candidates if re.search(program.pattern, block.code, re.MULTILINE)]
            if asked_for:
                return ToolCall("submit", {"code": asked_for[-1].code})

        blocks = [block for block in candidates if block.certain]
        prose, tail = _outside(text, blocks)
        objects = [prose[start:end] for start, end in object_spans(prose)]
        block = block_to_run(blocks if objects or self.one_step else candidates)

        if block and self.one_step and (self.code_tools or program):
            return ToolCall("submit", {"code": block.code})
        answer_follows = not program and any(object_spans(tail))
        if block and "python" in self.tools and not answer_follows:
            return ToolCall("python", {"code": block.code})
        if call := self._shorthand_call(objects):
            return call
        if not program and (objects or self.one_step):
            return ToolCall("submit", {"answer": prose})
        return None

    def _shorthand_call(self, objects: list[str]) -> ToolCall | None:
        for tool, shorthand in self.shorthands:
            for text in reversed(objects):
                try:
                    return ToolCall(tool.name, {tool.parameter: read_strictly(text)[shorthand.key]})
                except (ValueError, KeyError):
                    continue
        return None

    def _is_answer(self, value: Any) -> bool:
        return self.public.answer is not None and self.public.answer.fits(value)

    def _understood(self, call: ToolCall) -> ToolCall:
        """Repairs the harmless slips in a call.

        These are values sent as text, and an answer's fields given straight to `submit`.
        """
        tool = self.callable_tools.get(call.name)
        if tool is None or call.arguments is None:
            return call
        if tool is not self.submit_tool:
            return replace(call, arguments=_typed(call.arguments, tool.parameters))
        if self.public.answer:
            schema = self.public.answer.schema()
            fields = _typed(call.arguments, schema)
            if self._is_answer(fields) or fields.keys() & (_properties(schema).keys() - {"answer", "code"}):
                return replace(call, arguments={"answer": fields})
        given = {name: value for name, value in call.arguments.items() if value not in (None, "", {})}
        return replace(call, arguments=given or call.arguments)


def _properties(schema: Mapping[str, Any]) -> dict[str, Any]:
    return {name: inner for one in schema.get("anyOf", [schema]) for name, inner in one.get("properties", {}).items()}


def _typed(arguments: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """Reads as JSON each text value whose schema takes no string. Several forms of call carry every value as text."""
    typed, properties = dict(arguments), _properties(schema)
    for name, value in arguments.items():
        if isinstance(value, str) and isinstance(wanted := properties.get(name), Mapping):
            kinds = [option.get("type", "string") for option in wanted.get("anyOf", [wanted])]
            if not any("string" in kind for kind in kinds):
                with suppress(ValueError, RecursionError):
                    require_shallow(decoded := DECODER.decode(value))
                    typed[name] = decoded
    return typed


def _outside(text: str, blocks: list[Block]) -> tuple[str, str]:
    """Returns the text outside the code blocks, and the text after the last block. A dict in code is not an answer."""
    pieces, position = [], 0
    for block in blocks:
        pieces.append(text[position : block.start])
        position = block.end
    return "(code)".join([*pieces, text[position:]]), text[position:]
