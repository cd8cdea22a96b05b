import { labels } from "../labels";
import { AgentList } from "./AgentList";
import { Attached } from "./composer/Attached";
import { Composer } from "./composer/Composer";
import { dropHandlers } from "./composer/fileEvents";
import { useView } from "./context";
import { Notices } from "./controls/Notices";
import { PictureDialog } from "./controls/PictureDialog";
import { TabBar } from "./controls/TabBar";
import { Toolbar } from "./controls/Toolbar";
import { Graph } from "./graph/Graph";
import { History } from "./history/History";
import { Panes } from "./panes/Panes";
import { useKeptFocus } from "./useKeptFocus";

/** A notebook's shortcuts match whichever element has the focus, before Jupyter looks at its ancestors. */
function suppressShortcuts({ target }: FocusEvent): void {
  if (target instanceof Element) target.setAttribute("data-lm-suppress-shortcuts", "true");
}

export function App() {
  const { room, navigation } = useView();
  const root = useKeptFocus();
  const tab = navigation.tab.value;
  return (
    <div
      ref={root}
      class="maa-root"
      lang={labels.language}
      data-live={room.live.value ? "" : undefined}
      data-lm-suppress-shortcuts="true"
      {...dropHandlers(room.attachments)}
      onFocusIn={suppressShortcuts}
      // A click on plain text must keep the focus here, or the next key would be a notebook command.
      tabIndex={-1}
    >
      <Toolbar />
      <Notices />
      <div class="maa-body">
        <AgentList />
        <div class="maa-main">
          <TabBar />
          <div class="maa-stage" role="tabpanel" tabIndex={-1} aria-label={labels.tabs[tab]}>
            {tab === "panes" && <Panes />}
            {(tab === "messages" || tab === "sequence") && <History as={tab} />}
            {tab === "graph" && <Graph />}
          </div>
        </div>
      </div>
      <Attached />
      <Composer />
      <PictureDialog />
    </div>
  );
}
