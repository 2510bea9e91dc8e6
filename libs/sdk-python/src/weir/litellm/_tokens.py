"""A call's tokens as Weir's meters: estimated while it runs, and as reported when it ends."""

import math
import re
from collections.abc import Mapping
from typing import Any

from .._cost import MAX_AMOUNT

_BYTES_PER_TOKEN = 4
_ATTACHMENT_TOKENS = 1000
_MAX_CHOICES = 128
_PROMPT_FIELDS = ("messages", "prompt", "input", "contents", "system", "instructions", "tools")
_ATTACHMENT_FIELDS = ("data", "file_data", "image_url")
_OUTPUT_FIELDS = ("max_completion_tokens", "max_tokens", "max_output_tokens")
_STREAMED_TEXT = re.compile(rb'"(?:text|thinking|partial_json)":\s*"((?:[^"\\]|\\.)*)"')

_PARTS = {
    "cachedTokens": ("inputTokens", "prompt_tokens_details", "cached_tokens"),
    "cacheWriteTokens": ("inputTokens", "prompt_tokens_details", "cache_creation_tokens"),
    "reasoningTokens": ("outputTokens", "completion_tokens_details", "reasoning_tokens"),
}
"""Tokens that may have a rate of their own: what they are part of, and where usage tells them."""


def meters(prompt: int, output: int) -> dict[str, int]:
    """A list prices the first two. Limits on tokens count the third."""
    total = min(prompt + output, MAX_AMOUNT)
    return {"inputTokens": prompt, "outputTokens": output, "tokens": total}


def reported(usage: Mapping[str, Any]) -> dict[str, int]:
    """LiteLLM gives every provider's usage in OpenAI's shape."""
    return meters(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)


def parts_of(usage: Mapping[str, Any]) -> dict[str, int]:
    return {
        meter: count
        for meter, (_, details, field) in _PARTS.items()
        if (count := (usage.get(details) or {}).get(field))
    }


def with_part(cost: Mapping[str, int], meter: str, count: int) -> dict[str, int]:
    """Moves tokens into a meter of their own."""
    whole = _PARTS[meter][0]
    return {**cost, whole: max(0, cost[whole] - count), meter: count}


def tokens_in(size: int) -> int:
    return math.ceil(size / _BYTES_PER_TOKEN)


def prompt_estimate(request: Mapping[str, Any]) -> int:
    return tokens_in(sum(_size_of(request.get(field)) for field in _PROMPT_FIELDS))


def most_output(request: Mapping[str, Any], default: int) -> int:
    most = next(filter(_is_count, map(request.get, _OUTPUT_FIELDS)), None) or default
    choices = min(request["n"], _MAX_CHOICES) if _is_count(request.get("n")) else 1
    return min(most * choices, MAX_AMOUNT)


def streamed_size(chunk: Any) -> int:
    """The bytes of output in a chunk: raw events, an event of the Responses API, or choices."""
    if isinstance(chunk, str):
        chunk = chunk.encode(errors="replace")
    if isinstance(chunk, bytes):
        return sum(map(len, _STREAMED_TEXT.findall(chunk)))
    texts = [getattr(chunk, "delta", None)]
    for choice in getattr(chunk, "choices", None) or ():
        delta = getattr(choice, "delta", choice)
        texts += [getattr(delta, name, None) for name in ("content", "reasoning_content", "text")]
        for call in getattr(delta, "tool_calls", None) or ():
            texts.append(getattr(getattr(call, "function", None), "arguments", None))
    return sum(_size_of(text) for text in texts if isinstance(text, str))


def _is_count(value: object) -> bool:
    return type(value) is int and value > 0


def _size_of(value: object) -> int:
    """Its text's bytes. An attachment's bytes say little of its tokens, so each counts the same."""
    if isinstance(value, str):
        return len(value.encode(errors="replace"))
    if isinstance(value, list):
        return sum(map(_size_of, value))
    if isinstance(value, dict):
        return sum(
            _ATTACHMENT_TOKENS * _BYTES_PER_TOKEN if name in _ATTACHMENT_FIELDS else _size_of(part)
            for name, part in value.items()
            if name not in ("role", "type")
        )
    return _BYTES_PER_TOKEN if isinstance(value, int) else 0  # A prompt may be a list of tokens.
