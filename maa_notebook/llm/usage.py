"""Read an endpoint's token counts, under the names of either API."""

from typing import Any

from ..core.frozen import Json
from ..core.replies import Usage


def read_usage(reported: Json) -> Usage | None:
    """Return counts in which the cache is part of the prompt, and reasoning is part of the completion."""
    prompt = _count(reported, "prompt_tokens", "input_tokens")
    completion = _count(reported, "completion_tokens", "output_tokens")
    of_prompt = reported.get("prompt_tokens_details") or reported.get("input_tokens_details")
    of_completion = reported.get("completion_tokens_details") or reported.get("output_tokens_details")
    cached = _count(of_prompt, "cached_tokens") or _count(
        reported, "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens"
    )
    reasoning = _count(of_completion, "reasoning_tokens") or _count(reported, "reasoning_tokens")
    total = _count(reported, "total_tokens")
    # Gateways to Anthropic's models may leave the cache out of the prompt.
    in_cache = cached + _count(reported, "cache_creation_input_tokens")
    if in_cache > prompt or total == prompt + in_cache + completion:
        prompt += in_cache
    # Gemini and Grok leave the reasoning out of the completion, and may give it only as part of the total.
    if (unlisted := total - prompt - completion) > 0:
        completion, reasoning = completion + unlisted, reasoning or unlisted
    elif reasoning > completion and not total:
        completion += reasoning
    # Zeros are what some servers send when they do not count.
    return Usage(prompt, completion, cached_tokens=cached, reasoning_tokens=reasoning) if prompt else None


def _count(counts: Any, *names: str) -> int:
    for name in names if isinstance(counts, dict) else ():
        if (value := counts.get(name)) and isinstance(value, int | float) and 0 < value < 2**53:
            return int(value)
    return 0
