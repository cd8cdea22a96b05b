import asyncio

from team import GIVEN

from maa_notebook import MaaError
from maa_notebook.integrations.opencode import opencode_tool

try:
    outcome = asyncio.run(opencode_tool(GIVEN["url"])("Hello."))
except MaaError as error:
    outcome = str(error)
assert "password" in outcome, outcome
