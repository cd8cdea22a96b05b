"""What a healthy run of a chatting team looks like."""


def assert_healthy(env):
    """Nobody failed, nobody has unread mail, and nobody repeated another's words."""
    agents = env.agents.values()
    assert [(agent.error, list(agent.inbox)) for agent in agents] == [(None, [])] * len(agents)
    words = [message.content for message in env.history()] + [agent.last_text for agent in agents]
    assert len(set(words)) == len(words)


def routes(env):
    return [(message.sender, message.recipient) for message in env.history()]
