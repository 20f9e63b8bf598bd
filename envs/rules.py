"""What the model may do in one episode: the tools on offer, and what a reply without a tool call amounts to."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..graders.json_objects import object_spans, read_strictly
from ..sandbox import Limits
from ..tasks.task import Public, ToolSpec
from .replies import Block, ToolCall, python_blocks

_CODE = {"type": "string", "description": "A complete Python program."}
_PYTHON = ToolSpec(
    "python",
    "Runs a Python program in a fresh interpreter and returns its output, with the value of a last bare expression.",
    "code",
    _CODE,
    runs_code=True,
)


@dataclass(frozen=True)
class Rules:
    """Built from a task's public half alone."""

    public: Public
    max_turns: int
    code_tools: bool
    protocol: str
    limits: Limits

    @property
    def one_step(self) -> bool:
        return self.max_turns == 1

    @cached_property
    def callable_tools(self) -> dict[str, ToolSpec]:
        allowed = [tool for tool in (_PYTHON, *self.public.tools) if self.code_tools or not tool.runs_code]
        return {tool.name: tool for tool in (*allowed, self._submit_tool())}

    @property
    def tools(self) -> dict[str, ToolSpec]:
        """Those on offer. A one-step episode offers `submit` only, since no reply could use another tool's result."""
        return {"submit": self.callable_tools["submit"]} if self.one_step else self.callable_tools

    def tool_schemas(self) -> list[dict[str, Any]]:
        schemas = []
        for tool in self.tools.values():
            properties = {tool.parameter: dict(tool.parameter_schema)}
            parameters = {"type": "object", "properties": properties, "required": [tool.parameter]}
            function = {"name": tool.name, "description": tool.description, "parameters": parameters}
            schemas.append({"type": "function", "function": function})
        return schemas

    def implied_call(self, text: str) -> ToolCall | None:
        """The call that a reply stands for when it writes none out."""
        candidates = python_blocks(text)
        if program := self.public.program:
            asked_for = [block for block in candidates if re.search(program.pattern, block.code, re.MULTILINE)]
            if asked_for:
                return ToolCall("submit", {"code": asked_for[-1].code})

        blocks = [block for block in candidates if block.certain]
        prose, tail = _outside(text, blocks)
        objects = [prose[start:end] for start, end in object_spans(prose)]
        questions = _open_questions(objects) if "ask" in self.tools else None
        if not blocks and not objects and not self.one_step:
            blocks = candidates

        if blocks and self.one_step and (self.code_tools or program):
            return ToolCall("submit", {"code": blocks[-1].code})
        answer_follows = not program and any(object_spans(tail))
        if blocks and "python" in self.tools and not answer_follows:
            return ToolCall("python", {"code": blocks[-1].code})
        if questions:
            return questions
        if not program and (objects or self.one_step):
            return ToolCall("submit", {"answer": prose})
        return None

    def _submit_tool(self) -> ToolSpec:
        if self.public.program:
            return ToolSpec("submit", f"Submits {self.public.program.noun}, and ends the episode.", "code", _CODE)
        assert self.public.answer
        schema = {"type": "object", **self.public.answer.schema()}
        return ToolSpec("submit", "Submits the answer, and ends the episode.", "answer", schema)


def _outside(text: str, blocks: list[Block]) -> tuple[str, str]:
    """The text with a mark for each block, so that a dict in code is no answer, and the text after the last block."""
    pieces, position = [], 0
    for block in blocks:
        pieces.append(text[position : block.start])
        position = block.end
    return "(code)".join([*pieces, text[position:]]), text[position:]


def _open_questions(objects: list[str]) -> ToolCall | None:
    for text in reversed(objects):
        try:
            return ToolCall("ask", {"questions": read_strictly(text)["open_questions"]})
        except (ValueError, KeyError):
            continue
    return None
