"""Prints the models whose prices, on standard input, differ from those of LiteLLM's file."""

import json
import sys
from fractions import Fraction
from pathlib import Path
from typing import Any

FIELDS = {
    "inputTokens": ["input_cost_per_token"],
    "cachedTokens": ["cache_read_input_token_cost", "input_cost_per_token"],
    "cacheWriteTokens": ["cache_creation_input_token_cost", "input_cost_per_token"],
    "outputTokens": ["output_cost_per_token"],
    "reasoningTokens": ["output_cost_per_reasoning_token", "output_cost_per_token"],
}


def file_rates(entry: dict[str, Any], prompt_tokens: int) -> dict[str, Fraction]:
    tiers = [tier for tier in entry.get("tiered_pricing", []) if tier["range"][0] < prompt_tokens]
    costs = dict(tiers[-1] if tiers else entry)
    for name, cost in entry.items():
        field, _, threshold = name.removesuffix("k_tokens").partition("_above_")
        if not tiers and threshold.isdigit() and prompt_tokens > int(threshold) * 1000:
            costs[field] = cost
    return {
        meter: next(Fraction(costs[name]) for name in names if name in costs) * 10**6
        for meter, names in FIELDS.items()
        if any(name in costs for name in names)
    }


def list_rates(price: dict[str, Any], prompt_tokens: int) -> dict[str, Fraction]:
    above = price.get("above")
    tier = above if above and prompt_tokens > above["count"] else price
    return {meter: Fraction(rate) for meter, rate in tier["rates"].items()}


entries = json.loads(Path(sys.argv[1]).read_bytes(), parse_float=Fraction)
wrong = []
for price in json.load(sys.stdin):
    [model] = price["when"]["model"]
    edge = price.get("above", {"count": 1})["count"]
    sizes = (1, edge, edge + 1, 10**7)
    if any(list_rates(price, size) != file_rates(entries[model], size) for size in sizes):
        wrong.append(model)
print(json.dumps(wrong))
