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

transport.listen((update) => {
  if (update.type === "state" && update.state.name) document.title = `${update.state.name} · maa-notebook`;
});
mount(document.body.appendChild(document.createElement("main")), transport);
transport.connect(takeToken());
