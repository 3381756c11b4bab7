import { Button, Select, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api, type Schemas } from "../api/client";
import { useDatastores } from "../api/lookups";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { byId, byLabel, Columns, Form, useRefusal } from "../shared/form";
import { Panel } from "../shared/layout";

const STRATEGIES: Record<Schemas["Remediation"], string> = {
  none: "Do not write them",
  append: "Keep those of every scan",
  overwrite: "Keep those of the last full scan",
};

export function EnrichmentSettings({ datastore }: { datastore: Schemas["Datastore"] }) {
  const { id, enrich_datastore: linked } = datastore;
  const { is, can } = useAccess();
  const stores =
    useDatastores().data?.filter((it) => it.enrichment_only && (can("Editor", it.id) || it.id === linked?.id)) ?? [];
  const form = useForm({
    initialValues: {
      store: linked ? String(linked.id) : null,
      enrichment_prefix: datastore.enrichment_prefix,
      enrichment_remediation_strategy: datastore.enrichment_remediation_strategy,
    },
  });
  const refusal = useRefusal(form);
  const save = useAction(
    async () => {
      const { store, ...body } = form.values;
      const path = { id, enrichment_id: Number(store) };
      if (path.enrichment_id !== linked?.id)
        await api.PATCH("/api/datastores/{id}/enrichment/{enrichment_id}", { params: { path } });
      await api.PUT("/api/datastores/{id}", { params: { path: { id } }, body });
    },
    { done: "Saved", onError: refusal.onError },
  );
  const unlink = useAction(() => api.DELETE("/api/datastores/{id}/enrichment", { params: { path: { id } } }), {
    done: "Unlinked. What was written stays",
    onSuccess: () => form.setValues({ store: null, enrichment_remediation_strategy: "none" }),
  });
  const purpose =
    "Scans can write their anomalies and failing rows to another datastore as Parquet, for your own tools to query.";
  return (
    <Panel title="Enrichment store">
      {stores.length === 0 ? (
        <Text size="sm" c="dimmed">
          {purpose} To begin, add a datastore and mark it as an enrichment store under More options.
        </Text>
      ) : (
        <Form
          action={save}
          refusal={refusal}
          submitProps={{ disabled: !form.values.store }}
          buttons={
            linked &&
            is("Admin") && (
              <Button variant="default" loading={unlink.isPending} onClick={() => unlink.mutate()}>
                Unlink
              </Button>
            )
          }
        >
          <Text size="sm" c="dimmed">
            {purpose}
          </Text>
          <Columns>
            <Select label="Store" placeholder="None" data={byId(stores)} {...form.getInputProps("store")} />
            <TextInput label="Prefix of its folders" required {...form.getInputProps("enrichment_prefix")} />
            <Select
              label="Failing rows"
              data={byLabel(STRATEGIES)}
              {...form.getInputProps("enrichment_remediation_strategy")}
            />
          </Columns>
        </Form>
      )}
    </Panel>
  );
}
