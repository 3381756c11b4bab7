import { Badge, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { useParams } from "react-router";
import { AnomalyList } from "../anomalies/AnomalyList";
import { api, data, type Schemas } from "../api/client";
import { useContainer, useDatastores, useFields } from "../api/lookups";
import { CheckList } from "../checks/CheckList";
import { ofContainer, scoreCaveat } from "../overview/health";
import { ScorePanel } from "../scores/ScorePanel";
import { Facts } from "../shared/facts";
import { Page, Panel } from "../shared/layout";
import { LinkTabs } from "../shared/links";
import { LoadedPage } from "../shared/LoadedPage";
import { useId } from "../shared/params";
import { Loaded } from "../shared/states";
import { Tags } from "../shared/tags";
import { FieldActions } from "./FieldActions";
import { FieldIcon, fullType, shortType } from "./FieldIcon";
import { FieldTree } from "./FieldTree";
import { Profile } from "./Profile";
import { ancestors, buildTree } from "./tree";

type Field = Schemas["Field"];

const STATUSES = {
  masked: <Badge color="violet">Masked</Badge>,
  missing: <Badge color="orange">Missing from the data</Badge>,
  excluded: <Badge color="gray">Excluded</Badge>,
  active: null,
};

export function FieldPage() {
  const id = useId();
  // The last field stays until the next has come, so that the tree keeps its place.
  const field = useQuery({
    queryKey: ["field", id],
    queryFn: () => data(api.GET("/api/fields/{id}", { params: { path: { id } } })),
    placeholderData: keepPreviousData,
  });
  const fields = useFields(field.data?.container_id);
  return (
    <LoadedPage query={field}>
      {(shown) => (
        <Loaded query={fields}>
          {(all) => (
            <div className="field-page">
              <aside aria-label="The container's fields">
                <FieldTree key={shown.container_id} fields={all} current={shown.id} />
              </aside>
              <Details key={shown.id} field={shown} fields={all} />
            </div>
          )}
        </Loaded>
      )}
    </LoadedPage>
  );
}

/** For an array, what counts is where the type of its elements came from. */
function typeLabel(field: Field): string {
  const source = (field.type === "Array" && field.element_type_source) || field.type_source;
  return source === "inferred" ? "Inferred Type" : "Declared Type";
}

function Details({ field, fields }: { field: Field; fields: Field[] }) {
  const { id, container } = field;
  const { tab } = useParams();
  const tree = useMemo(() => buildTree(fields), [fields]);
  const above = ancestors(tree, field);
  const members = tree.children.get(id)?.length ?? 0;
  const datastore = useDatastores().data?.find((it) => it.id === container.datastore_id);
  const isMasked = [field, ...above].some(({ status }) => status === "masked");
  const scope = { datastore: container.datastore_id, container: container.id, field };
  const path = `/fields/${id}`;
  const content = () => {
    if (tab === "fields" && members > 0) return <FieldTree fields={fields} root={id} />;
    if (tab === "checks") return <CheckList scope={scope} />;
    if (tab === "anomalies") return <AnomalyList scope={scope} />;
    return <Overview field={field} isMasked={isMasked} />;
  };
  return (
    <Page
      title={field.name}
      trail={[
        { label: datastore?.name ?? "Datastore", to: `/datastores/${container.datastore_id}` },
        { label: container.name, to: `/containers/${container.id}/fields` },
        ...above.map((parent) => ({ label: parent.name, to: `/fields/${parent.id}` })),
      ]}
      badges={
        <>
          <FieldIcon field={field} />
          {STATUSES[isMasked && field.status === "active" ? "masked" : field.status]}
          <Tags tags={field.global_tags} />
        </>
      }
      description={field.description}
      actions={<FieldActions field={field} />}
    >
      <LinkTabs
        tabs={[
          { to: path, label: "Overview" },
          members > 0 && { to: `${path}/fields`, label: "Fields", count: members },
          { to: `${path}/checks`, label: "Checks" },
          { to: `${path}/anomalies`, label: "Anomalies" },
        ]}
      />
      {content()}
    </Page>
  );
}

function Overview({ field, isMasked }: { field: Field; isMasked: boolean }) {
  const isComposite = ["Array", "Struct", "MapType"].includes(field.type);
  const container = useContainer(field.container_id).data;
  const caveat = container && scoreCaveat(ofContainer(container), container.name);
  const remark = {
    Struct: "A struct's statistics are those of its members, under Fields.",
    MapType: "Maps are not profiled. A SQL expression can check them.",
  }[field.type as string];
  return (
    <>
      <Panel>
        <Facts
          facts={[
            [typeLabel(field), shortType(field)],
            ["Origin", field.column_origin === "projected" ? "Projected" : "Declared"],
            ["Type in the source", isComposite ? null : field.native_type],
            ["Name in the source", field.source_name === field.name ? null : field.source_name],
            ["Weight", field.weight],
          ]}
        />
        {isComposite && fullType(field) !== shortType(field) && (
          <Text size="xs" c="dimmed" mt="sm" className="mono wrap">
            {fullType(field)}
          </Text>
        )}
        {remark && (
          <Text size="sm" mt="sm">
            {remark}
          </Text>
        )}
      </Panel>
      {!remark && <Profile field={field} isMasked={isMasked} />}
      <ScorePanel of={{ kind: "fields", id: field.id }} score={field.quality_score} caveat={caveat} />
    </>
  );
}
