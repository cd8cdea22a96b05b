import { useEffect, useState } from "preact/hooks";
import { labels } from "../../labels";
import { TextButton } from "./TextButton";

const SHOWN_MS = 2_000;

export function CopyButton({ text, label = labels.text.copy }: { text: string; label?: string }) {
  const [outcome, setOutcome] = useState<"copied" | "notCopied" | null>(null);
  useEffect(() => {
    if (outcome === null) return;
    const timer = setTimeout(() => setOutcome(null), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = () =>
    toClipboard(text).then(
      () => setOutcome("copied"),
      () => setOutcome("notCopied"),
    );
  return <TextButton label={outcome ? labels.text[outcome] : label} onClick={copy} />;
}

async function toClipboard(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page that is served over plain HTTP, as a lab's Jupyter often is, has only the older way.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied) throw new Error("The browser refused to copy.");
}
