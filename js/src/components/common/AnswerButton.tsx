import type { Confirmation } from "../../protocol";
import { useView } from "../context";
import { Button } from "./Button";

interface Props {
  to: readonly Confirmation[];
  allow?: boolean;
  remember?: boolean;
  look?: "primary";
  children: string;
}

export function AnswerButton({ to, allow = false, remember = false, look, children }: Props) {
  const { room } = useView();
  function answer(event: MouseEvent) {
    // The second half of a double click would answer the next request, which nobody has read.
    if (event.detail < 2) room.answer(to, allow, remember);
  }
  return (
    <Button look={look} onClick={answer}>
      {children}
    </Button>
  );
}
