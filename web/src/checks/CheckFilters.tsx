import { Group } from "@mantine/core";
import { Facet } from "../lists/Facet";
import { KeyFacet, OtherFilters, PersonFacet, PlaceFacets, RuleFacet, SearchBox, TagFacet } from "../lists/facets";
import type { Filters, FilterValues } from "../lists/filters";

// prettier-ignore
export const CHECK_KEYS = [
  "archived", "container", "datastore", "field", "has_caveat", "has_error", "id", "inferred", "is_element_context",
  "is_passing", "owner_id", "rule_type", "search", "status", "tag", "template_id",
];

const RESULTS: Record<string, FilterValues> = {
  Failing: { is_passing: ["false"] },
  "Could not run": { has_error: ["true"] },
  "Not fully tested": { is_passing: ["true"], has_caveat: ["true"] },
  Passing: { is_passing: ["true"], has_caveat: ["false"] },
};

export function CheckFilters({ filters }: { filters: Filters }) {
  const results = Object.keys(RESULTS);
  const isSet = (result: string) =>
    Object.entries(RESULTS[result]!).every(([key, [value]]) => filters.values[key]?.[0] === value);
  const either = (yes: string, no: string) => [
    { value: "true", label: yes },
    { value: "false", label: no },
  ];
  return (
    <Group gap={6} role="search" aria-label="Filter the checks" flex="1 1 300px">
      <SearchBox filters={filters} />
      <PlaceFacets filters={filters} />
      <Facet
        single
        label="Result"
        options={results.map((result) => ({ value: result, label: result }))}
        value={results.filter(isSet)}
        onChange={([result]) =>
          filters.set({ is_passing: [], has_error: [], has_caveat: [], ...RESULTS[result ?? ""] })
        }
      />
      <KeyFacet
        filters={filters}
        name="status"
        label="Status"
        options={[
          "Active",
          "Draft",
          ...["Invalid", "Discarded"].map((value) => ({ value, label: value, hint: "archived" })),
        ]}
      />
      <RuleFacet filters={filters} />
      <KeyFacet single filters={filters} name="inferred" label="Origin" options={either("Inferred", "Authored")} />
      <KeyFacet
        single
        filters={filters}
        name="is_element_context"
        label="Level"
        options={either("Elements", "Whole value")}
      />
      <TagFacet filters={filters} />
      <PersonFacet filters={filters} name="owner_id" label="Owner" />
      <OtherFilters filters={filters} labels={{ archived: "Archived", id: "Check", template_id: "Template" }} />
    </Group>
  );
}
