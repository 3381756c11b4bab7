import { Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useBlocker } from "react-router";
import { Ask } from "../../shared/Ask";

/** Asks before unsaved changes are lost. The way out after a save carries `saved` in its state. */
export function LeaveGuard({ isDirty }: { isDirty: boolean }) {
  const blocker = useBlocker(
    ({ nextLocation, historyAction }) =>
      isDirty && !(String(historyAction) === "REPLACE" && (nextLocation.state as { saved?: boolean } | null)?.saved),
  );
  useWindowEvent("beforeunload", (event) => isDirty && event.preventDefault());
  if (blocker.state !== "blocked") return null;
  return (
    <Ask
      danger
      title="Leave without saving?"
      action="Discard the changes"
      call={{ isPending: false, error: null }}
      onConfirm={() => blocker.proceed()}
      onClose={() => blocker.reset()}
    >
      <Text size="sm">What you entered here will be lost.</Text>
    </Ask>
  );
}
