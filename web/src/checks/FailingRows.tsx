import { Checkbox, Group, Radio, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, ApiError, download, type Schemas } from "../api/client";
import { useAccess } from "../session/permissions";
import { Ask } from "../shared/Ask";
import { variablesOf, type Check } from "./queries";
import { givenVariables, Variables } from "./Variables";

export function FailingRows({ check, onClose }: { check: Check; onClose: () => void }) {
  const { can } = useAccess();
  const [format, setFormat] = useState<Schemas["RowFormat"]>("csv");
  const [variables, setVariables] = useState<Record<string, string>>({});
  const [unmasked, setUnmasked] = useState(false);
  const names = variablesOf(check);
  const call = useMutation({
    async mutationFn() {
      const query = {
        format,
        include_masked: unmasked,
        check_variables: JSON.stringify(givenVariables(names, variables)),
      };
      const rows = api.GET("/api/quality-checks/{id}/failing-rows", {
        params: { path: { id: check.id }, query },
        parseAs: "blob",
      });
      await download(rows, `check-${check.id}-failing-rows.${format}`).catch((error: unknown) => {
        // The server breaks the connection rather than end the file early.
        throw error instanceof ApiError
          ? error
          : new ApiError(0, "The data could not be read to its end, so nothing was saved.");
      });
    },
    onSuccess: onClose,
  });
  return (
    <Ask title="Download the failing rows" action="Download" call={call} onConfirm={call.mutate} onClose={onClose}>
      <Text size="sm">This reads the data as it is now, and gives every row that fails.</Text>
      <Radio.Group label="Format" value={format} onChange={(value) => setFormat(value)}>
        <Group mt={6}>
          <Radio value="csv" label="CSV" />
          <Radio value="jsonl" label="JSON Lines" />
          <Radio value="parquet" label="Parquet" />
        </Group>
      </Radio.Group>
      <Variables names={names} values={variables} onChange={setVariables} />
      {can("Editor", check.container?.datastore_id) && (
        <Checkbox
          label="Include masked values"
          checked={unmasked}
          onChange={(event) => setUnmasked(event.currentTarget.checked)}
        />
      )}
    </Ask>
  );
}
