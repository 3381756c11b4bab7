import type { ComponentType } from "react";
import { Navigate, type RouteObject } from "react-router";
import { Session } from "./session/Session";
import { Loading } from "./shared/states";
import { Crash, NoSuchPage } from "./shell/dead-ends";

/** A page whose code is fetched when it is first opened. */
function page<Name extends string>(
  path: string,
  name: Name,
  load: () => Promise<Record<NoInfer<Name>, ComponentType>>,
): RouteObject {
  return { path, lazy: async () => ({ Component: (await load())[name] }) };
}

const pages: RouteObject[] = [
  page("", "OverviewPage", () => import("./overview/OverviewPage")),
  page("datastores/new", "NewDatastorePage", () => import("./datastores/NewDatastorePage")),
  page("datastores/:id/containers/new", "NewContainerPage", () => import("./containers/NewContainerPage")),
  page("datastores/:id/:tab?", "DatastorePage", () => import("./datastores/DatastorePage")),
  page("containers/:id/:tab?", "ContainerPage", () => import("./containers/ContainerPage")),
  page("fields/:id/:tab?", "FieldPage", () => import("./fields/FieldPage")),
  page("operations", "OperationsPage", () => import("./operations/OperationList")),
  page("operations/:id", "OperationPage", () => import("./operations/OperationPage")),
  page("schedules", "SchedulesPage", () => import("./operations/ScheduleList")),
  page("alerts/flows/new", "FlowPage", () => import("./alerts/FlowPage")),
  page("alerts/flows/:id", "FlowPage", () => import("./alerts/FlowPage")),
  page("alerts/:tab?", "AlertsPage", () => import("./alerts/AlertsPage")),
  { path: "settings", element: <Navigate to="connections" replace /> },
  page("settings/:tab", "SettingsPage", () => import("./settings/SettingsPage")),
  page("checks", "ChecksPage", () => import("./checks/CheckList")),
  page("checks/new", "CheckFormPage", () => import("./checks/form/FormPage")),
  page("checks/:id", "CheckPage", () => import("./checks/CheckPage")),
  page("checks/:id/edit", "CheckFormPage", () => import("./checks/form/FormPage")),
  page("templates", "TemplateList", () => import("./checks/TemplateList")),
  page("templates/new", "TemplateFormPage", () => import("./checks/form/FormPage")),
  page("templates/:id", "CheckPage", () => import("./checks/CheckPage")),
  page("templates/:id/edit", "TemplateFormPage", () => import("./checks/form/FormPage")),
  page("anomalies", "AnomaliesPage", () => import("./anomalies/AnomalyList")),
  page("anomalies/:id", "AnomalyPage", () => import("./anomalies/AnomalyPage")),
  { path: "*", Component: NoSuchPage },
];

export const routes: RouteObject[] = [
  {
    path: "/",
    Component: Session,
    HydrateFallback: Loading,
    ErrorBoundary: Crash,
    children: [{ ErrorBoundary: Crash, children: pages }],
  },
];
