import { Anchor, MultiSelect, Stack } from "@mantine/core";
import { useRef, useState } from "react";
import { Link } from "react-router";
import { api, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { usePeople, userOptions } from "../lists/lookups";
import { useAccess } from "../session/permissions";
import { FactList } from "../shared/facts";
import { count } from "../shared/format";
import { Panel } from "../shared/layout";
import { TagPicker, Tags } from "../shared/tags";
import { When } from "../shared/When";
import { typeLabel, type Anomaly } from "./anomaly";

export function Details({ anomaly }: { anomaly: Anomaly }) {
  const mayChange = useAccess().can("Author", anomaly.datastore.id);
  const { partition, duplicate_of: original, anomalous_records_count: rows } = anomaly;
  return (
    <Panel title="Details">
      <Stack>
        <FactList
          facts={[
            ["Type", typeLabel(anomaly)],
            ["Failing rows", anomaly.type === "shape" && rows != null && count(rows)],
            ["In", <span title={partition.location}>{partition.name}</span>],
            ["Row", partition.row != null && count(partition.row)],
            ["Weight", count(anomaly.weight)],
            ["Found", <When time={anomaly.created} />],
            ["Last seen", <When time={anomaly.last_seen} />],
            [
              "Duplicate of",
              original != null && (
                <Anchor component={Link} to={`/anomalies/${original}`}>
                  Anomaly {original}
                </Anchor>
              ),
            ],
            ["Assignees", !mayChange && (anomaly.assignees.map((user) => user.name).join(", ") || "Nobody")],
            ["Tags", !mayChange && anomaly.global_tags.length > 0 && <Tags tags={anomaly.global_tags} />],
          ]}
        />
        {mayChange && <Inputs anomaly={anomaly} />}
      </Stack>
    </Panel>
  );
}

/** Each change is saved at once, and in its turn. Until the last is, the inputs show what was chosen. */
function Inputs({ anomaly }: { anomaly: Anomaly }) {
  const people = usePeople([anomaly.datastore.id]);
  const [chosen, setChosen] = useState<Schemas["AnomalyBody"]>({});
  const last = useRef<Promise<unknown>>(Promise.resolve());
  const call = useAction((body: Schemas["AnomalyBody"]) => {
    const send = () => api.PUT("/api/anomalies/{id}", { params: { path: { id: String(anomaly.id) } }, body });
    return (last.current = last.current.then(send, send));
  });

  function change(body: Schemas["AnomalyBody"]): void {
    setChosen({ ...chosen, ...body });
    call.mutate(body, { onSettled: () => setChosen({}) });
  }

  return (
    <>
      <MultiSelect
        searchable
        label="Assignees"
        data={userOptions([...people, ...anomaly.assignees])}
        value={(chosen.assignee_ids ?? anomaly.assignees.map((user) => user.id)).map(String)}
        onChange={(ids) => change({ assignee_ids: ids.map(Number) })}
      />
      <TagPicker
        value={chosen.tags ?? anomaly.global_tags.map((tag) => tag.name)}
        onChange={(tags) => change({ tags })}
      />
    </>
  );
}
