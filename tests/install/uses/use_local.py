from team import GIVEN, instructed

from maa_notebook import LLM

env = instructed(llm=LLM.local(GIVEN["gguf"], context=2048, threads=1, max_tokens=4, temperature=0))
env.step_sync()
assert env.agents["alice"].usage.completion_tokens > 0
