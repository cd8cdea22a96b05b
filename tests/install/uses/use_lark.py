import asyncio

from team import GIVEN, instructed

from maa_notebook import MultiAgentWeb
from maa_notebook.integrations.lark import LarkBridge


async def main():
    web = MultiAgentWeb(instructed(), port=0)
    await web.start()
    try:
        async with LarkBridge(web.url, allow=["oc_team"], **GIVEN["lark"]) as bridge:
            assert ", started" in repr(bridge)
    finally:
        await web.stop()


asyncio.run(main())
