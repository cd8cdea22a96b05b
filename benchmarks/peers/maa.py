"""This project, through its public names, with a widget attached."""

from maa_notebook import LLM, Agent, Limits, MultiAgentEnvironment


def connect(url, model):
    llm = LLM(model, api_key="unused", base_url=url)

    def build(prompt, agents, tools):
        env = MultiAgentEnvironment(limits=Limits(llm_calls=None, tool_rounds=None, concurrency=None))
        for number in range(agents):
            env.add_agent(Agent(llm, f"a{number}", prompt, tools))
        env.widget()

        async def go():
            env.predict("go")
            await env.settle()
            await env.stop()
            return [agent.last_text for agent in env.agents.values()]

        return env, go

    return build
