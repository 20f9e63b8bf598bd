"""Separates a model's reasoning from the rest of its reply.

`MARKS` lists how each line of models marks its reasoning.
"""

import re

#: Who writes it, the mark that opens reasoning, and the mark after which the answer begins.
MARKS = (
    ("Qwen, DeepSeek, GLM", "<think>", "</think>"),
    ("Prompted models", "<thinking>", "</thinking>"),
    ("Mistral", r"\[THINK\]", r"\[/THINK\]"),
    ("Kimi", "◁think▷", "◁/think▷"),
    ("Seed", "<seed:think>", "</seed:think>"),
    ("EXAONE", "<thought>", "</thought>"),
    ("Gemma", r"<\|channel>thought", r"<channel\|>"),
    ("Command", r"<\|START_THINKING\|>", r"<\|END_THINKING\|>|<\|START_RESPONSE\|>"),
    (
        "gpt-oss",
        r"<\|channel\|>analysis<\|message\|>",
        r"<\|end\|>\s*+<\|start\|>assistant|<\|channel\|>final(?: ?<\|constrain\|>\w++)?<\|message\|>",
    ),
    (
        "gpt-oss, special tokens stripped",
        r"\Aanalysis(?![\s:,])",
        r"assistantfinal|assistant(?=(?:commentary|analysis)? to=)",
    ),
)
_OPENING = re.compile("|".join(opening for _, opening, _ in MARKS))
_CLOSING = re.compile("|".join(closing for _, _, closing in MARKS))
#: Special tokens that a decoder leaves at the end, such as `<|im_end|>`, `</s>` and padding.
_END_MARK = re.compile(r"(?:<[|｜][\w▁]++[|｜]>|</s>|<(?:eos|pad|end_of_turn|turn\||seed:eos)>)\s*+")


def after_reasoning(text: str, open_until: str | None = None) -> str:
    """Returns the text after the last stretch of reasoning, without end-of-turn tokens.

    If the reasoning never closes, nothing is left. `open_until` is for chat templates that open the reasoning
    themselves: the reply then starts inside the reasoning, which lasts until that mark.
    """
    start, end = _answer_start(text, open_until), len(text)
    while (mark := text.rfind("<", start, end)) >= 0 and _END_MARK.fullmatch(text, mark, end):
        end = mark
    return text[start:end].removeprefix("\ufeff")


def reasoning_in(text: str, open_until: str | None = None) -> str:
    """Returns the reasoning that `after_reasoning` drops, without its marks."""
    reasoning = text[: _answer_start(text, open_until)].removesuffix(open_until or "")
    return _CLOSING.sub("", _OPENING.sub("", reasoning)).strip()


def _answer_start(text: str, open_until: str | None) -> int:
    start = max((mark.end() for mark in _CLOSING.finditer(text)), default=0)
    if open_until:
        start = max(start, text.rindex(open_until) + len(open_until)) if open_until in text else len(text)
    return len(text) if _OPENING.search(text, start) else start
