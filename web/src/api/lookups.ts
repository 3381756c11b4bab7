/** What many pages read. Sharing the hooks shares the cache. */

import { skipToken, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { allPages, api, data, type Schemas } from "./client";

export function useDatastores(): UseQueryResult<Schemas["Datastore"][]> {
  return useQuery({
    queryKey: ["datastores"],
    queryFn: () =>
      allPages((paging) => api.GET("/api/datastores", { params: { query: { ...paging, sort_name: "asc" } } })),
  });
}

export function useContainer(id: number | undefined): UseQueryResult<Schemas["Container"]> {
  return useQuery({
    queryKey: ["container", id],
    queryFn: id === undefined ? skipToken : () => data(api.GET("/api/containers/{id}", { params: { path: { id } } })),
  });
}

/** The fields of a container that are not excluded. */
export function useFields(id: number | undefined): UseQueryResult<Schemas["Field"][]> {
  return useQuery({
    queryKey: ["fields", id],
    queryFn:
      id === undefined ? skipToken : () => data(api.GET("/api/containers/{id}/fields", { params: { path: { id } } })),
  });
}

export function useTags(): UseQueryResult<Schemas["CountedTag"][]> {
  return useQuery({ queryKey: ["tags"], queryFn: () => data(api.GET("/api/global-tags/listing")) });
}

export function useRuleTypes(): UseQueryResult<Schemas["RuleType"][]> {
  return useQuery({ queryKey: ["rule-types"], queryFn: () => data(api.GET("/api/rule-types")), staleTime: "static" });
}

export function useDatastore(id: number): UseQueryResult<Schemas["Datastore"]> {
  return useQuery({
    queryKey: ["datastore", id],
    queryFn: () => data(api.GET("/api/datastores/{id}", { params: { path: { id } } })),
  });
}

/** The names of the containers of a datastore, or of all. */
export function useContainerListing(datastore?: number): UseQueryResult<Schemas["ListedContainer"][]> {
  const query = { datastore: datastore === undefined ? undefined : [datastore], sort_name: "asc" as const };
  return useQuery({
    queryKey: ["container-names", datastore],
    queryFn: () => data(api.GET("/api/containers/listing", { params: { query } })),
  });
}

export function useConnections(): UseQueryResult<Schemas["Connection"][]> {
  return useQuery({
    queryKey: ["connections"],
    queryFn: () =>
      allPages((paging) => api.GET("/api/connections", { params: { query: { ...paging, sort_name: "asc" } } })),
  });
}

export function useTeamListing(): UseQueryResult<Schemas["TeamStub"][]> {
  return useQuery({ queryKey: ["team-names"], queryFn: () => data(api.GET("/api/teams/listing")) });
}

export function useOperation(id: number | undefined): UseQueryResult<Schemas["Operation"]> {
  return useQuery({
    queryKey: ["operation", id],
    queryFn: id === undefined ? skipToken : () => data(api.GET("/api/operations/{id}", { params: { path: { id } } })),
  });
}
