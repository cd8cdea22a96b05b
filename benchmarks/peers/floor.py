"""No framework: the openai SDK sends a ready-made body over aiohttp and msgspec reads the bytes."""

import asyncio

import msgspec
from openai import AsyncOpenAI, AsyncStream, DefaultAioHttpClient


def connect(url, model):
    client = AsyncOpenAI(api_key="unused", base_url=url, http_client=DefaultAioHttpClient())

    async def pieces(messages):
        body = msgspec.json.encode({"model": model, "messages": messages, "stream": True})
        stream = await client.post(
            "/chat/completions", content=body, cast_to=object, stream=True, stream_cls=AsyncStream[object]
        )
        async for piece in stream.response.aiter_bytes():
            yield piece

    def build(prompt, agents, tools):
        return None, lambda: asyncio.gather(*(turn(pieces, prompt, tools) for _ in range(agents)))

    return build


async def turn(pieces, prompt, tools):
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": "go"}]
    while True:
        text, arguments, call_id, rest = [], [], None, b""
        async for piece in pieces(messages):
            *events, rest = (rest + piece).split(b"\n\n")
            for event in events:
                for choice in () if event == b"data: [DONE]" else msgspec.json.decode(event[6:])["choices"]:
                    text.append(choice["delta"].get("content") or "")
                    for part in choice["delta"].get("tool_calls", ()):
                        call_id = part.get("id", call_id)
                        arguments.append(part["function"]["arguments"])
        if not call_id:
            return "".join(text)
        function = {"name": "add", "arguments": "".join(arguments)}
        result = await tools[0](**msgspec.json.decode(function["arguments"]))
        messages += [
            {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": call_id, "content": str(result)},
        ]
