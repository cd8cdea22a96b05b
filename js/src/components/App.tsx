import { labels } from "../labels";
import { AgentList } from "./AgentList";
import { Composer } from "./Composer";
import { useView } from "./context";
import { Notices } from "./controls/Notices";
import { TabBar } from "./controls/TabBar";
import { Toolbar } from "./controls/Toolbar";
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
            {tab === "panes" ? <Panes /> : <History as={tab} />}
          </div>
        </div>
      </div>
      <Composer />
    </div>
  );
}
