/** The bundle's entry point: the app as an anywidget, and `mount` for a page with a transport of its own. */

import { showExportedRun } from "./exported";
import { mount } from "./mount";
import type { Model } from "./notebook/jupyter";
import { Views } from "./notebook/views";

export { mount };

showExportedRun();

/** anywidget calls this once for each model, even for one that no output shows. */
export default () => {
  let views: Views;
  return {
    initialize({ model }: { model: Model }) {
      views = new Views(model);
      return () => views.undock();
    },
    render: ({ model, el }: { model: Model; el: HTMLElement }) => views.show(model, el),
  };
};
