import json
import sys

from maa_notebook import Agent, MultiAgentEnvironment, ScriptedLLM

GIVEN = json.loads(sys.argv[1])


def instructed(reply="Hello.", llm=None):
    env = MultiAgentEnvironment()
    env.add_agent(Agent(llm or ScriptedLLM([reply]), "alice"))
    env.predict("Say hello.")
    return env
