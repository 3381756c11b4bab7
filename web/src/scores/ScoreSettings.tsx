import { NumberInput, SimpleGrid, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useQuery } from "@tanstack/react-query";
import { api, data, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { Form, numberOrNull, useRefusal, type Numeric } from "../shared/form";
import { capitalized } from "../shared/format";
import { Panel } from "../shared/layout";
import { Loaded } from "../shared/states";
import { dimensions } from "./daily";

export function ScoreSettings({ datastore: id }: { datastore: number }) {
  const settings = useQuery({
    queryKey: ["score-settings", id],
    queryFn: () => data(api.GET("/api/datastores/{id}/score-settings", { params: { path: { id } } })),
  });
  return (
    <Panel title="Quality score">
      <Loaded query={settings}>{(stored) => <ScoreForm id={id} stored={stored} />}</Loaded>
    </Panel>
  );
}

function ScoreForm({ id, stored }: { id: number; stored: Schemas["ScoreSettings"] }) {
  const keys = ["decay_period_days" as const, ...dimensions.map((name) => `${name}_weight` as const)];
  const form = useForm<Record<string, Numeric>>({
    initialValues: Object.fromEntries(keys.map((key) => [key, stored[key] ?? ""])),
  });
  const refusal = useRefusal(form);
  const body = Object.fromEntries(keys.map((key) => [key, numberOrNull(form.values[key] ?? "")]));
  const save = useAction(() => api.PUT("/api/datastores/{id}/score-settings", { params: { path: { id } }, body }), {
    done: "Saved, and the scores are recalculated",
    onError: refusal.onError,
  });
  return (
    <Form action={save} refusal={refusal}>
      <Text size="sm" c="dimmed">
        A weight from 0 to 2 sets how strongly a dimension pulls on the total. 0 turns it off.
      </Text>
      <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="sm">
        {dimensions.map((name) => (
          <NumberInput key={name} label={capitalized(name)} placeholder="1" {...form.getInputProps(`${name}_weight`)} />
        ))}
      </SimpleGrid>
      <NumberInput
        label="Days of history that count"
        description="From 7 to 180."
        placeholder="180"
        maw={220}
        allowDecimal={false}
        {...form.getInputProps("decay_period_days")}
      />
    </Form>
  );
}
