"""Images on their way from the composer to a model, and from a tool to a pane."""

import base64
import io

import PIL.Image
from playwright.sync_api import expect

from tests.support.endpoint import Endpoint, say

MEASURER = """
    import base64

    def measure(messages):
        parts = [part["image_url"]["url"] for part in messages[-1]["content"] if part["type"] == "image_url"]
        return f"Sizes: {[len(base64.b64decode(url.partition(',')[2])) for url in parts]}"

    add("alice", measure)
"""


def picture(kind="PNG"):
    out = io.BytesIO()
    PIL.Image.new("RGB", (400, 300), "red").save(out, kind)
    return out.getvalue()


def test_a_pasted_image_reaches_the_model(run):
    with Endpoint([say("It is red.")]) as endpoint:
        notebook = run(f"env.add_agent(Agent(llm=LLM('m', base_url='{endpoint.url}'), name='alice'))")
        page, composer = notebook.page, notebook.widget.get_by_role("textbox", name="Message")
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        composer.fill("Which colour?")
        page.evaluate(
            """bytes => navigator.clipboard.write([
                new ClipboardItem({ "image/png": new Blob([new Uint8Array(bytes)], { type: "image/png" }) }),
            ])""",
            list(picture()),
        )
        composer.press("ControlOrMeta+v")
        expect(notebook.button("Remove image.png")).to_be_visible()
        notebook.button("Send").click()
        expect(notebook.pane("alice")).to_contain_text("It is red.")

    text, image = endpoint.requests[0].body["messages"][-1]["content"]
    seen = PIL.Image.open(io.BytesIO(base64.b64decode(image["image_url"]["url"].partition(",")[2])))
    assert "Which colour?" in text["text"]
    assert (seen.size, seen.convert("RGB").getpixel((0, 0))) == ((400, 300), (255, 0, 0))
    expect(notebook.pane("alice").get_by_role("img")).to_have_js_property("naturalWidth", 400)


def test_a_dropped_and_a_picked_image_of_7_mb_in_all_get_through_and_no_more(run, tmp_path):
    files = {
        "drop.jpg": picture("JPEG").ljust(4_000_000),
        "pick.webp": picture("WEBP").ljust(3_000_000),
        "extra.png": picture(),
        "notes.png": b"only text",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    dropped, *picked = (str(tmp_path / name) for name in files)
    notebook = run(MEASURER)
    composer = notebook.widget.get_by_role("textbox", name="Message")
    composer.fill("Measure these.")

    # The browser's own drag, since a made-up event would not show whether Jupyter lets a drop through.
    box, devtools = composer.bounding_box(), notebook.page.context.new_cdp_session(notebook.page)
    drag = {"items": [], "files": [dropped], "dragOperationsMask": 1}
    for phase in ("dragEnter", "dragOver", "drop"):
        devtools.send(
            "Input.dispatchDragEvent", {"type": phase, "x": box["x"] + 9, "y": box["y"] + 9, "data": drag}
        )
    expect(notebook.button("Remove drop.jpg")).to_be_visible()

    with notebook.page.expect_file_chooser() as chooser:
        notebook.button("Attach images").press("Enter")
    chooser.value.set_files(picked)
    alert = notebook.widget.get_by_role("alert")
    expect(alert).to_contain_text("extra.png. A message takes at most 7 MB")
    expect(alert).to_contain_text("notes.png. Only PNG, JPEG, GIF and WebP")
    expect(composer).to_have_value("Measure these.")
    notebook.button("Send").click()
    expect(notebook.pane("alice")).to_contain_text("Sizes: [4000000, 3000000]")


def test_a_tools_image_shows_after_a_reload_and_enlarges_by_keyboard(run):
    notebook = run("""
        import PIL.Image

        def draw():
            "Draw a picture."
            return PIL.Image.new("RGB", (400, 300), "blue")

        add("alice", [call("draw"), "Drawn."], tools=[draw])
        env.predict("Draw")
    """)
    expect(notebook.pane("alice")).to_contain_text("Drawn.")
    notebook.reload()
    thumbnail = notebook.pane("alice").get_by_role("button", name="Enlarge image")
    thumbnail.scroll_into_view_if_needed()
    expect(thumbnail.get_by_role("img")).to_have_js_property("naturalWidth", 400)
    thumbnail.press("Enter")
    expect(notebook.widget.get_by_role("dialog").get_by_role("img")).to_have_js_property("width", 400)
    notebook.page.keyboard.press("Escape")
    expect(thumbnail).to_be_focused()
