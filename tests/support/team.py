"""Scripted teams, in few words."""

import asyncio

from maa_notebook import Agent, MultiAgentEnvironment, ScriptedLLM, tool
from maa_notebook.core.state import State


def calls(name, /, **arguments):
    return {"tool_calls": [{"name": name, "arguments": arguments}]}


def batch(*replies):
    return {"tool_calls": [call for reply in replies for call in reply["tool_calls"]]}


def mails(content, recipient=None):
    return calls("send_message", content=content, recipient=recipient)


def agent(name, replies=lambda _messages: "ok", *, delay=0.0, **options):
    return Agent(ScriptedLLM(replies, delay=delay), name, **options)


def room(*agents, **options):
    env = MultiAgentEnvironment(**options)
    for member in agents:
        env.add_agent(member)
    return env


def answers_all_mail(recipient=None):
    return lambda messages: mails("and you?", recipient) if messages[-1]["role"] == "user" else "sent"


def said(member, role):
    return [turn["content"] for turn in member.messages if turn["role"] == role]


def logged(env, event_type):
    return [event for event in env.events if event.type == event_type]


def fold(events):
    state = State()
    for event in events:
        state.apply(event)
    return state


def upcoming(env, event_type, wanted=lambda _event: True):
    """Return a future of the next matching event, which may happen on any thread."""
    loop = asyncio.get_running_loop()
    future = loop.create_future()

    def resolve(event):
        if not future.done():
            future.set_result(event)

    def listen(event):
        if wanted(event):
            unsubscribe()
            loop.call_soon_threadsafe(resolve, event)

    unsubscribe = env.on(event_type, listen)
    return future


async def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


class Gate:
    """A tool that waits until it is opened."""

    def __init__(self):
        self.entered, self.opened = asyncio.Event(), asyncio.Event()

    async def wait(self) -> str:
        """Wait."""
        self.entered.set()
        await self.opened.wait()
        return "opened"


def publisher(published):
    @tool(require_confirmation=True)
    async def publish(title: str) -> str:
        """Publish a piece."""
        published.append(title)
        return f"published {title}"

    return publish
