import pytest


@pytest.mark.parametrize("cell_id", ["make", None])
def test_running_the_cell_again_pauses_the_old_environments_only(kernel, cell_id):
    kernel.run("other = room(); made = []")
    for _ in range(2):
        kernel.run("made += [room(), room()]", cell_id)
    assert kernel.value("[env.paused for env in (other, *made)]") == "[False, True, True, False, False]"
    assert kernel.value("made[0].widget().pause['reason']") == "'superseded'"


def test_running_the_cell_again_replaces_its_agent_and_keeps_the_mail(kernel):
    kernel.run("env = room()")
    kernel.run("old = env.add_agent(agent('alice', [OSError()]))", "add")
    kernel.run("env.predict('failed on'); await env.settle(); env.pause(); env.predict('unread')")
    assert "already an agent" in kernel.finish(kernel.queue("env.add_agent(agent('alice'))", "other")).error
    kernel.run("new = env.add_agent(agent('alice', system_prompt='edited'))", "add")
    assert kernel.value("env.resume(); await env.settle(); said(new, 'user')") == "['failed on', 'unread']"


def test_a_duplicate_within_one_run_of_a_cell_is_an_error(kernel):
    assert "already an agent" in kernel.finish(kernel.queue("room(agent('a'), agent('a'))", "cell")).error


def test_an_agent_from_an_earlier_cell_moves_to_the_new_environment(kernel):
    kernel.run("alice = agent('alice'); made = []")
    for _ in range(2):
        kernel.run("made.append(room(alice))", "make")
    assert kernel.value("[env.agent_names for env in made]") == "[[], ['alice']]"


def test_what_a_tool_prints_goes_to_its_card_and_what_a_cell_prints_to_the_cell(kernel):
    reply = kernel.run("""
gate = Gate()
def plain(): print("from a thread")
async def awaited(): print("from a task"); await gate.wait()
env = room(agent("alice", [batch(calls("plain"), calls("awaited")), "done"], tools=[plain, awaited]))
env.predict("go")
await gate.entered.wait()
print("from the cell")
gate.opened.set()
await env.settle()
[event.output for event in logged(env, "tool_finished")]
""")
    assert (reply.printed, reply.result) == ("from the cell\n", r"['from a thread\n', 'from a task\n']")


def test_the_saved_transcript_follows_each_cell(kernel):
    kernel.run("env = room(agent('alice', ['a fine reply'])); display(env.widget())")
    kernel.run("env.predict('go'); await env.settle()")
    update = kernel.wait_for(lambda content: "a fine reply" in content.get("data", {}).get("text/html", ""))
    first = kernel.wait_for(lambda content: "maa-saved" in content.get("data", {}).get("text/html", ""))
    assert update["transient"] == first["transient"]


def test_a_widget_on_screen_keeps_its_environment_until_it_is_closed(kernel):
    kernel.run("import gc, weakref; env = room(); alive = weakref.ref(env); display(env.widget()); del env")
    # On Python 3.15, one collection runs the finalizers and the next frees the objects.
    is_freed = "gc.collect(); gc.collect(); alive() is None"
    assert kernel.value(is_freed) == "False"
    kernel.run("alive().widget().close()")
    assert kernel.value(is_freed) == "True"
