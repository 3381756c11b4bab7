import { Button, Group, Text } from "@mantine/core";
import { useAction } from "../api/query";
import { confirm } from "./dialogs";
import { Panel } from "./layout";
import { useLeave } from "./leave";

interface Props {
  noun: string;
  name: string;
  /** What goes. */
  loss: string;
  call: () => Promise<unknown>;
  /** The page to go to afterwards. */
  exit: string;
}

/** Deletes what the page shows. */
export function DeletePanel({ noun, name, loss, call, exit }: Props) {
  const leave = useLeave();
  const remove = useAction(call, { done: `${name} is deleted`, onSuccess: () => leave(exit) });
  return (
    <Panel title="Delete">
      <Group justify="space-between">
        <Text size="sm" c="dimmed" flex="1 1 300px">
          {loss}
        </Text>
        <Button
          color="red"
          variant="light"
          loading={remove.isPending}
          onClick={() => confirm({ title: `Delete ${name}?`, loss, action: "Delete" }, remove.mutate)}
        >
          Delete the {noun}
        </Button>
      </Group>
    </Panel>
  );
}
