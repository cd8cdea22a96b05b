"""Break a page's WebSockets as a network does: with no sign to the page."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from playwright.sync_api import Page

# A socket is tapped when it next sends.
_TAP = """() => {
    if (window.wire) return;
    const wire = window.wire = { fault: null, held: [], tapped: new WeakSet(), ready: false };
    const send = WebSocket.prototype.send;
    const carry = deliver => wire.fault === "holds" && wire.held.push(deliver);
    WebSocket.prototype.send = function (data) {
        if (!wire.tapped.has(this)) {
            wire.tapped.add(this);
            const hear = this.onmessage;
            this.onmessage = event => wire.fault ? carry(() => hear(event)) : hear(event);
        }
        wire.ready = true;
        if (!wire.fault || wire.fault === "deafens") send.call(this, data);
        else carry(() => this.readyState === WebSocket.OPEN && send.call(this, data));
    };
}"""


@contextmanager
def broken(page: Page, fault: Literal["drops", "holds", "deafens"] = "drops") -> Iterator[None]:
    """Inside the block, traffic is lost, held until the block ends, or lost only on its way to the page."""
    page.evaluate(_TAP)
    page.wait_for_function("() => wire.ready")
    page.evaluate("fault => { wire.fault = fault; }", fault)
    yield
    page.evaluate("() => { wire.fault = null; for (const deliver of wire.held.splice(0)) deliver(); }")
