import pytest

WAITS = ["await env.settle()", "env.settle_sync()"]
PRESS = """
published = []
env = room(agent("alice", [calls("publish", title="A"), "done"], tools=[publisher(published)]))
display(env.widget())
"""


def open_widget(kernel):
    shown = kernel.run(PRESS).shown[0]
    return shown["application/vnd.jupyter.widget-view+json"]["model_id"]


def pending_ids(kernel):
    update = kernel.wait_for(lambda content: content.get("data", {}).get("state", {}).get("confirmations"))
    return [confirmation["id"] for confirmation in update["data"]["state"]["confirmations"]]


@pytest.mark.parametrize("wait", WAITS)
def test_a_click_answers_a_prompt_while_a_cell_waits_and_others_queue(bare, wait):
    widget = open_widget(bare)
    bare.queue(f"env.predict('go')\n{wait}")
    after = bare.queue("published")
    bare.click(widget, "hello")
    bare.click(widget, "answer", ids=pending_ids(bare), allow=True, remember=False)
    assert bare.finish(after).result == "['A']"


def test_a_wrongly_signed_or_malformed_click_does_nothing(kernel):
    widget = open_widget(kernel)
    cell = kernel.queue("env.predict('go')\nenv.settle_sync()\npublished")
    kernel.click(widget, "hello")
    ids, session = pending_ids(kernel), kernel.client.session
    key, session.key = session.key, b"not the key"
    kernel.click(widget, "answer", ids=ids, allow=True, remember=False)
    session.key = key
    kernel.send("comm_msg", {"comm_id": widget, "data": {"method": "custom", "content": ["answer"]}})
    kernel.click(widget, "answer", ids="all", allow=True, remember=False)
    kernel.click(widget, "answer", ids=ids, allow=False, remember=False)
    assert kernel.finish(cell).result == "[]"


def test_a_reloaded_page_gets_the_widgets_state_while_a_cell_blocks(kernel):
    widget = open_widget(kernel)
    kernel.queue("env.predict('go')\nenv.settle_sync()")
    kernel.click(widget, "hello")
    pending_ids(kernel)
    opening = {"comm_id": "control", "target_name": "jupyter.widget.control", "data": {}}
    kernel.send("comm_open", opening, {"version": "1.0.0"})
    kernel.send("comm_msg", {"comm_id": "control", "data": {"method": "request_states"}})
    states = kernel.wait_for(lambda content: content.get("comm_id") == "control")["data"]["states"]
    assert states[widget]["state"]["confirmations"][0]["tool"] == "publish"


@pytest.mark.parametrize(
    "without_tap",
    [
        "%load_ext maa_notebook\n{press}\n%unload_ext maa_notebook",
        "k = get_ipython().kernel\ns, k.shell_stream = k.shell_stream, None\n{press}\nk.shell_stream = s",
    ],
)
def test_without_the_private_hook_clicks_arrive_between_cells_and_await_works(bare, without_tap):
    shown = bare.run(without_tap.format(press=PRESS) + "\nenv.predict('go');").shown[0]
    widget = shown["application/vnd.jupyter.widget-view+json"]["model_id"]
    assert "_Tap" not in bare.value("get_ipython().kernel.shell_stream._recv_callback")
    bare.click(widget, "answer", ids=pending_ids(bare), allow=True, remember=False)
    assert bare.value("await env.settle()\npublished") == "['A']"
