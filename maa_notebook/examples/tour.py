"""The tour's model: a real one if there is one, and else a script."""

import os

from ..core.errors import UsageError
from ..core.frozen import Json
from ..core.replies import Model
from ..llm import LLM, ScriptedLLM

HOW_TO_SWITCH = (
    "For a real model, set OPENAI_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY in the environment or in .env, "
    "or open the tour with `maa-notebook --local`."
)
HAIKU = "Soft rain on the roof\nthe kettle and the gutter\nhum the same low note"
HISTORY = (
    "The haiku began as the *hokku*, the opening verse of a linked poem that several poets wrote in turn. "
    "It had to name the season and the place, as a greeting to the host. In the seventeenth century, Matsuo "
    "Bashō gave that verse a life of its own, in travel diaries that mix prose and poem. Buson brought it a "
    "painter's eye, and Issa a love of small creatures. The name *haiku* spread in the 1890s, with Masaoka "
    "Shiki, who cut its last tie to the linked poem and asked poets to sketch from life. "
)


def model() -> Model:
    """Return the model to use, and say which it is."""
    local = os.environ.get("MAA_TOUR_LOCAL")
    try:
        llm = LLM.local(None if local == "default" else local) if local else LLM()
    except UsageError as problem:
        if local:
            raise
        print(f"This team is SCRIPTED: its replies are prepared text. {str(problem).split('. ')[0]}.")
        print(HOW_TO_SWITCH)
        return ScriptedLLM(_reply, delay=0.07)
    print(f"This team runs on {llm.model}.")
    return llm


def _reply(messages: list[Json]) -> str | Json:
    last = messages[-1]["content"]
    if messages[-1]["role"] == "tool":
        return _after_tool(messages[-2]["tool_calls"][0]["function"]["name"], last)
    if last.startswith("[Message from alice]"):
        note = "I like it: the last line ties the two sounds together. Publish it."
        return _call(
            "send_message", "The image is concrete and the turn is quiet.", content=note, recipient="alice"
        )
    if last.startswith("[Message from bob]"):
        return _call("publish", "bob agrees, so it can go out.", title="Rain", text=HAIKU)
    if "history of the haiku" in last:
        return HISTORY * 3
    if "haiku about rain" in last:
        return _call("count_words", "A haiku should be spare. I will check my draft's length.", text=HAIKU)
    return f"I am a script, and have no reply prepared for that. {HOW_TO_SWITCH}"


def _after_tool(name: str, result: str) -> str | Json:
    if name == "count_words":
        request = f"Please review this haiku:\n\n{HAIKU}"
        return _call("send_message", f"{result} words: short enough.", content=request, recipient="bob")
    if name == "publish":
        return "**Rain** is published." if result.endswith("published") else f"I did not publish it. {result}"
    return result


def _call(name: str, reasoning: str, **arguments: str) -> Json:
    return {"reasoning": reasoning, "tool_calls": [{"name": name, "arguments": arguments}]}
