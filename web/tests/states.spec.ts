/** Green is only for data that was all tested. */

import type { Page } from "@playwright/test";
import { expect, expectAccessible, test, write } from "./harness";
import { filterBy } from "./shop";

const row = (page: Page, name: string | RegExp) => page.getByRole("row", { name });
const GAPS = "Checks that did not test all the data";

test("a sampled scan is not called passing, until a full one follows", async ({ page, server, open }) => {
  const { id, containers } = await server.datastore("Sampled", { "rows.json": [{ id: 1 }, { id: 2 }] });
  const container_id = containers["rows.json"];
  await server.post("/quality-checks", { container_id, rule: "positive", fields: ["id"], description: "Ids" });
  await server.run("scan", id, { max_records_analyzed_per_partition: 1 });
  const score = page.getByRole("region", { name: "Quality score" });

  await open("/");
  await expect(row(page, /^Sampled/)).toContainText(/Not fully tested.*0 of 1/);
  await expect(row(page, /^Sampled/).getByRole("img", { name: "1 check did not test all the data" })).toBeVisible();
  await expectAccessible(page);
  await row(page, /^Sampled/)
    .getByRole("link", { name: "1", exact: true })
    .click();
  await expect(row(page, "Ids")).toContainText("Passing in part");
  await filterBy(page, "Result", "Passing");
  await expect(page.getByText("No checks match these filters")).toBeVisible();

  await open(`/datastores/${id}`);
  await expect(row(page, /^rows.json/)).toContainText("Not fully tested");
  await expect(score).toContainText("The score counts only what was tested");
  await page.getByRole("region", { name: GAPS }).getByRole("link", { name: "Ids" }).click();
  await expect(page.getByRole("main")).toContainText("The last scan read only part of the data.");
  await page.getByRole("region", { name: "What it tests" }).getByRole("link", { name: "id" }).click();
  await expect(score).toContainText("in rows.json, 1 check did not test all the data");

  await server.run("scan", id);
  // It reads no row, but the scan before it has judged them all.
  await server.run("scan", id, { incremental: true });
  await open(`/datastores/${id}/operations`);
  await expect(page.getByText(/^Passed/)).toHaveText(["Passed", "Passed", "Passed in part"]);
  await open("/");
  await expect(row(page, /^Sampled/)).toContainText(/Passing.*1 of 1/);
  await expect(row(page, /^Sampled/).getByRole("img")).toHaveCount(0);
});

test("a check that tested no row, or missed a field, says so in the lists", async ({ page, server, open }) => {
  const { id, folder, containers } = await server.datastore("Idle", { "t/part-00001.json": [{ id: 1, size: 1 }] });
  const check = { container_id: containers.t, rule: "positive" };
  await server.post("/quality-checks", { ...check, fields: ["id"], description: "Large ids", filter: "id > 5" });
  await server.post("/quality-checks", { ...check, fields: ["size"], description: "Sizes" });
  write(folder, { "t/part-00002.json": [{ id: 2, length: -1 }] });
  await server.run("scan", id);

  await open("/");
  await expect(row(page, /^Idle/)).toContainText(/Not fully tested.*0 of 2/);
  await open(`/datastores/${id}`);
  await expect(page.getByRole("alert")).toContainText("'size' from t/part-00002.json");
  await page.emulateMedia({ colorScheme: "dark" });
  await expectAccessible(page);
  await open(`/checks?datastore=${id}`);
  await expect(row(page, "Large ids")).toContainText("No rows tested");
  await expect(row(page, "Sizes")).toContainText("Field missing");
});

test("containers without checks keep a scan and a datastore from passing", async ({ page, server, open }) => {
  const { id, containers } = await server.datastore("Thin", { "rows.json": [{ id: 1 }], "names.csv": "name\nAda\n" });
  await open(`/operations/${(await server.run("scan", id)).id}`);
  await expect(page.getByText("No checks", { exact: true })).toHaveCount(3);
  await expect(page.getByRole("alert")).toContainText("Nothing was checked");

  const check = { container_id: containers["rows.json"], rule: "notNull", fields: ["id"], description: "Present" };
  await server.post("/quality-checks", check);
  await open(`/operations/${(await server.run("scan", id)).id}`);
  await expect(page.getByText("Passed in part")).toBeVisible();
  await expect(row(page, /^rows.json/).getByText("Passed", { exact: true })).toBeVisible();
  await expect(row(page, /^names.csv/)).toContainText("No checks");
  await open("/");
  await expect(row(page, /^Thin/)).toContainText(/Not fully tested.*1 container without checks/);
});
