"""More than one view of a room."""

from playwright.sync_api import Locator

from tests.support.lab import FrontEnd, Notebook

ADD_AND_RUN = """() => {
    const { content } = window.jupyterapp.shell.currentWidget;
    content.model.sharedModel.addCell({ cell_type: "code", source: "display(env.widget())" });
    content.activeCellIndex = content.widgets.length - 1;
}"""


def second_view(front: FrontEnd) -> Locator:
    """Display the widget in one more cell, or open the console in one more tab."""
    front.widget.wait_for()
    if isinstance(front, Notebook):
        front.page.evaluate(ADD_AND_RUN)
        front.command("notebook:run-cell")
        return front.page.locator(".maa-root[data-live]").nth(1)
    tab = front.page.context.new_page()
    tab.goto(front.execute("web.open(); print(links.get())"))
    return FrontEnd(tab).widget
