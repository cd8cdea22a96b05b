import { useSignal } from "@preact/signals";
import { labels } from "../../labels";
import { Button } from "../common/Button";
import { useView } from "../context";
import { BreakpointsDialog } from "./BreakpointsDialog";
import { Budget } from "./Budget";
import { DownloadButton } from "./DownloadButton";
import { PermissionsDialog } from "./PermissionsDialog";

export function Toolbar() {
  const { room } = useView();
  return (
    <div class="maa-bar maa-toolbar">
      <span class="maa-name">{room.state.name.value}</span>
      {room.readOnly ? (
        <>
          <span class="maa-tag">{labels.toolbar.readOnly}</span>
          <Budget />
        </>
      ) : (
        <Controls />
      )}
      {!room.readOnly && <FullWindowButton />}
    </div>
  );
}

function Controls() {
  const { room } = useView();
  const { paused, breakpoints } = room.state;
  const dialog = useSignal<"breakpoints" | "permissions" | null>(null);
  const closeDialog = () => (dialog.value = null);
  const words = labels.toolbar;
  const pauseOrResume = paused.value ? words.resume : words.pause;
  return (
    <>
      <Button
        look="flat"
        icon={paused.value ? "play" : "pause"}
        label={pauseOrResume}
        onClick={() => room.send({ type: paused.value ? "resume" : "pause" })}
      >
        <span class="maa-unless-tiny">{pauseOrResume}</span>
      </Button>
      <Button
        look="flat"
        icon="step"
        label={words.step}
        hint={words.stepHint}
        repeatable
        onClick={() => room.send({ type: "step", agent: null })}
      >
        <span class="maa-unless-tiny">{words.step}</span>
      </Button>
      <Button
        look="flat"
        icon="stop"
        label={words.interruptAll}
        onClick={() => room.send({ type: "interrupt", agent: null })}
      >
        <span class="maa-unless-phone">{words.interruptAll}</span>
      </Button>
      <Budget />
      <Button
        look="flat"
        icon="breakpoint"
        label={`${labels.breakpoints.title} ${breakpoints.value.length || ""}`.trim()}
        onClick={() => (dialog.value = "breakpoints")}
      >
        <span class="maa-if-wide">{labels.breakpoints.title}</span>
        <span class="maa-count">{breakpoints.value.length || null}</span>
      </Button>
      <Button
        look="flat"
        icon="lock"
        label={labels.permissions.title}
        onClick={() => (dialog.value = "permissions")}
      >
        <span class="maa-if-wide">{labels.permissions.title}</span>
      </Button>
      <DownloadButton />
      {dialog.value === "breakpoints" && <BreakpointsDialog onClose={closeDialog} />}
      {dialog.value === "permissions" && <PermissionsDialog onClose={closeDialog} />}
    </>
  );
}

function FullWindowButton() {
  const { fullWindow } = useView();
  return (
    <span class="maa-fill">
      <Button
        look="flat"
        icon={fullWindow.value ? "unfill" : "fill"}
        label={fullWindow.value ? labels.toolbar.unfill : labels.toolbar.fill}
        onClick={() => (fullWindow.value = !fullWindow.value)}
      />
    </span>
  );
}
