import asyncio

import aiohttp
from team import instructed

from maa_notebook import MultiAgentWeb


async def main():
    env = instructed()
    await env.settle()
    assert env.agents["alice"].last_text == "Hello."
    assert env.widget() is env.widget()
    env.export_html("run.html")
    web = MultiAgentWeb(env, port=0)
    await web.start()
    async with aiohttp.request("GET", web.url) as page:
        assert "console.js" in await page.text()
    await web.stop()


asyncio.run(main())
