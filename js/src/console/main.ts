/** The console's page: the widget's own bundle, connected through a WebSocket. */

// The build leaves this import in place, as the `widget.js` that the console serves.
import { mount } from "../mount";
import { Banner } from "./banner";
import { SocketTransport } from "./socket";
import { keepToken, takeToken } from "./token";

const banner = new Banner(document.body, (token) => {
  keepToken(token);
  transport.connect(token);
});
const transport = new SocketTransport((link) => banner.show(link));

const main = document.body.appendChild(document.createElement("main"));
const heading = document.createElement("h1");

transport.listen((update) => {
  if (update.type === "state" && update.state.name)
    heading.textContent = document.title = `${update.state.name} · maa-notebook`;
});
mount(main, transport);
main.prepend(heading);
transport.connect(takeToken());
