import { Group, Select, Switch, Text } from "@mantine/core";
import { IconChartBar } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, data, type Schemas } from "../api/client";
import { useAccess } from "../session/permissions";
import { Facts } from "../shared/facts";
import { dateTime, measure } from "../shared/format";
import { Panel } from "../shared/layout";
import { useParam } from "../shared/params";
import { Empty, Loaded } from "../shared/states";
import { TimeChart } from "../shared/TimeChart";
import { ExpectValues } from "./ExpectValues";
import { Histogram } from "./Histogram";
import { statistics } from "./statistics";

type FieldProfile = Schemas["FieldProfile"];

interface Props {
  field: Schemas["Field"];
  /** It, or a field above it, is masked. */
  isMasked: boolean;
}

const LISTABLE = ["Integral", "Fractional", "Boolean", "String", "Date", "Timestamp"];
const ORDERS: Record<string, "numbers" | "times"> = {
  Integral: "numbers",
  Fractional: "numbers",
  Date: "times",
  Timestamp: "times",
};
const moment = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

/** A field's statistics and histograms as of any of its profiles, and their history. */
export function Profile({ field, isMasked }: Props) {
  const { can } = useAccess();
  const datastore = field.container.datastore_id;
  const [picked, setPicked] = useParam("profile");
  const [reveal, setReveal] = useState(false);
  const query = {
    field: [field.id],
    latest_only: false,
    sort_created: "desc" as const,
    size: 60,
    include_masked: reveal || undefined,
  };
  const profiles = useQuery({
    queryKey: ["field-profiles", query],
    queryFn: async () => (await data(api.GET("/api/field-profiles", { params: { query } }))).items,
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={profiles}>
      {(all) => {
        const profile = all.find(({ id }) => String(id) === picked) ?? all[0];
        if (!profile) {
          return (
            <Panel>
              <Empty title="No statistics yet" icon={IconChartBar}>
                The container's next profile describes this field, unless its settings leave it out.
              </Empty>
            </Panel>
          );
        }
        const isHidden = isMasked && !reveal;
        return (
          <>
            <Group justify="space-between" gap="xs">
              <Select
                size="xs"
                w={270}
                aria-label="Profile"
                data={all.map(({ id, created }, index) => ({
                  value: String(id),
                  label: `${index ? "Profile" : "Latest profile"}, ${dateTime(created)}`,
                }))}
                value={String(profile.id)}
                onChange={setPicked}
              />
              {isMasked && can("Editor", datastore) && (
                <Switch label="Show masked values" checked={reveal} onChange={() => setReveal(!reveal)} />
              )}
            </Group>
            <div className="halves">
              {statistics(profile).map(({ title, items }) => (
                <Panel key={title} title={title}>
                  <Facts facts={items.map(({ key, label, format }) => [label, format(profile[key]!)])} />
                </Panel>
              ))}
            </div>
            <Histograms field={field} profile={profile} isHidden={isHidden} />
            <Correlations profile={profile} />
            <History profiles={all} />
          </>
        );
      }}
    </Loaded>
  );
}

function Histograms({
  field,
  profile,
  isHidden,
}: {
  field: Schemas["Field"];
  profile: FieldProfile;
  isHidden: boolean;
}) {
  const mayDraft = useAccess().can("Drafter", field.container.datastore_id);
  const isArray = profile.field_type === "Array";
  const type = (isArray ? profile.element_data_type : profile.field_type) ?? "Unknown";
  const values = (isArray ? profile.element_histogram_buckets : profile.histogram_buckets) ?? [];
  const sizes = (isArray && profile.histogram_buckets) || [];
  const expect = mayDraft && !isHidden && LISTABLE.includes(type) && field.status !== "excluded" && (
    <ExpectValues field={field} type={type} values={values.map((bucket) => bucket.value)} />
  );
  return (
    <>
      <div className="halves">
        {values.length > 0 && (
          <Histogram
            title={isArray ? "Element values" : "Values"}
            buckets={values}
            order={isHidden ? undefined : ORDERS[type]}
            action={expect}
          />
        )}
        {sizes.length > 0 && <Histogram title="Array sizes" buckets={sizes} order="numbers" />}
      </div>
      {values.length === 0 && LISTABLE.includes(type) && !!profile.completeness && (
        <Text size="sm" c="dimmed">
          {isHidden
            ? "The values are masked."
            : "There are too many different values for a histogram. A profile's options can raise the limit."}
        </Text>
      )}
    </>
  );
}

function Correlations({ profile }: { profile: FieldProfile }) {
  const strength = (it: Schemas["Correlation"]) => Math.abs(it.bivariate_correlation);
  const strongest = (profile.field_correlations ?? []).toSorted((a, b) => strength(b) - strength(a)).slice(0, 6);
  if (strongest.length === 0) return null;
  return (
    <Panel title="Strongest correlations">
      <Facts facts={strongest.map((it) => [it.name, measure(Math.round(it.bivariate_correlation * 1000) / 1000)])} />
    </Panel>
  );
}

function History({ profiles }: { profiles: FieldProfile[] }) {
  const choices = statistics(profiles[0]!).flatMap((group) => group.items);
  const [key, setKey] = useState<string | null>(null);
  const chosen = choices.find((it) => it.key === key) ?? choices[0];
  if (!chosen) return null;
  if (profiles.length < 2) {
    return (
      <Panel title="History">
        <Text size="sm" c="dimmed">
          After a second profile, a chart shows how each statistic moves.
        </Text>
      </Panel>
    );
  }
  const picker = (
    <Select
      size="xs"
      aria-label="Statistic"
      data={choices.map((it) => ({ value: it.key, label: it.label }))}
      value={chosen.key}
      onChange={setKey}
    />
  );
  return (
    <Panel title="History" actions={picker}>
      <TimeChart
        name={chosen.label}
        points={profiles
          .toReversed()
          .map((profile) => ({ when: moment.format(new Date(profile.created)), value: profile[chosen.key] }))}
        format={chosen.format}
        domain={chosen.key === "completeness" ? [0, 1] : undefined}
      />
    </Panel>
  );
}
