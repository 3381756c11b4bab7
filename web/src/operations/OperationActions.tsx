import { Menu } from "@mantine/core";
import { useNavigate } from "react-router";
import { api, data, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { Actions, ConfirmedItem } from "../shared/buttons";
import { useLeave } from "../shared/leave";
import { expectToEnd } from "./activity";

export function OperationActions({ operation, onItsPage }: { operation: Schemas["Operation"]; onItsPage?: boolean }) {
  const navigate = useNavigate();
  const leave = useLeave();
  const call = { params: { path: { id: operation.id } } };
  const abort = useAction(() => api.PUT("/api/operations/abort/{id}", call));
  const resume = useAction(() => data(api.PUT("/api/operations/run/{id}", call)), { onSuccess: expectToEnd });
  const rerun = useAction(() => data(api.PUT("/api/operations/rerun/{id}", call)), {
    onSuccess: ({ id }) => onItsPage && navigate(`/operations/${id}`),
  });
  const remove = useAction(() => api.DELETE("/api/operations/{id}", call), {
    onSuccess: () => onItsPage && leave("/operations"),
  });
  if (!useAccess().can("Editor", operation.datastore.id)) return null;
  const question = { title: "Delete this operation?", loss: "Its anomalies and profiles stay.", action: "Delete" };
  return (
    <Actions of={`${operation.type} ${operation.id}`} large={onItsPage}>
      {!operation.end_time && <Menu.Item onClick={() => abort.mutate()}>Abort</Menu.Item>}
      {["failure", "aborted"].includes(operation.result) && (
        <Menu.Item onClick={() => resume.mutate()}>Resume</Menu.Item>
      )}
      {operation.end_time && (
        <>
          <Menu.Item onClick={() => rerun.mutate()}>Run again</Menu.Item>
          <ConfirmedItem question={question} onConfirm={remove.mutate} />
        </>
      )}
    </Actions>
  );
}
