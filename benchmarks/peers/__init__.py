"""Each has `connect(url, model)`, which gives `build(prompt, agents, tools)`, which gives `(env, go)`."""
