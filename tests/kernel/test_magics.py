def fails(kernel, code):
    return kernel.finish(kernel.queue(code)).error


def test_a_team_from_magics_alone(kernel):
    assert "no environment yet" in fails(kernel, "%step")
    kernel.run("env = room(paused=True); llm = ScriptedLLM([calls('add', a=1, b=2), '3'])")
    kernel.run("%%agent '小 明' --tools add --peers bob,carol\nYou add {things} for $5.\n")
    kernel.run("%%tell '小 明'\nWhat is 1 + 2?")
    reply = kernel.run("%step 5")
    assert [shown["text/plain"].splitlines()[0] for shown in reply.shown] == [
        f"小 明's {kind} step: done" for kind in ("model", "tools", "model")
    ]
    assert "No step waits" in reply.printed
    assert (
        kernel.value("a = env.agents['小 明']; a.system_prompt, a.peers")
        == "('You add {things} for $5.', ['bob', 'carol'])"
    )
    kernel.run("%%agent '小 明'\nYou subtract.")
    assert kernel.value("a.system_prompt, len(a.messages), len(a.tools)") == "('You subtract.', 4, 1)"


def test_magics_act_on_the_newest_environment_unless_one_is_named(kernel):
    kernel.run("first = room(agent('a'), name='one'); second = room(agent('a'), name='two')")
    for line in ("", "--env one", "--env first"):
        kernel.run(f"%%tell {line}\nhello")
    assert kernel.value("len(first.history()), len(second.history())") == "(2, 1)"
    kernel.run("await first.settle(); await second.settle()")
    kernel.run("%maa stop one")
    assert kernel.run("%maa").printed.splitlines() == [
        "first: <MultiAgentEnvironment 'one': 1 agent, 2 messages>, stopped",
        "second: <MultiAgentEnvironment 'two': 1 agent, 1 message>, at rest",
    ]
    assert "Did you mean 'two'" in fails(kernel, "%step --env twoo")
    assert "no agent 'b'" in fails(kernel, "%%tell b\nhello")
    assert "no variable 'nope'" in fails(kernel, "%%agent b --llm nope\nhello")
    assert "OPENAI_MODEL" in fails(kernel, "%%agent b\nhello")


def test_each_magic_has_help_and_the_extension_reloads_and_unloads(kernel):
    kernel.run("%reload_ext maa_notebook")
    magics = "[('agent', 'cell'), ('tell', 'cell'), ('step', 'line'), ('maa', 'line')]"
    found = f"[get_ipython().find_magic(*magic) for magic in {magics}]"
    assert kernel.value(f"all('positional arguments' in magic.__doc__ for magic in {found})") == "True"
    kernel.run("%unload_ext maa_notebook")
    assert kernel.value(found) == "[None, None, None, None]"
    kernel.run("%load_ext maa_notebook")
    assert kernel.run("%maa").printed == "No environment is alive.\n"
