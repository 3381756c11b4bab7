import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Schemas } from "../src/api/client";
import { choose, expect, expectAccessible, MARKUP, test } from "./harness";
import { startBucket } from "./harness/bucket";

test("a profile of a bucket shows its progress, and can be aborted and resumed", async ({ page, open }) => {
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const bucket = await startBucket({ "first.csv": "id,city\n1,Oslo\n2,Lima\n", "second.csv": "sku,price\na,1\nb,2\n" });
  try {
    await open("/datastores/new");
    await page.getByRole("textbox", { name: "Name", exact: true }).fill("Bucket");
    await choose(page, "Type", "Amazon S3");
    await page.getByRole("textbox", { name: "Bucket" }).fill("s3://lake");
    await page.getByText("More connection options").click();
    await page.getByLabel("Endpoint").fill(bucket.endpoint);
    await page.getByLabel("Region").fill("us-east-1");
    await button("Add and sync").click();
    await button("Profile the data").click();

    const release = bucket.hold("second.csv");
    await button("Start the profile").click();
    const progress = page.getByRole("region", { name: "In progress" });
    await expect(progress).toContainText("1 of 2 containers");
    await expect(progress.getByRole("progressbar")).toHaveAttribute("aria-valuenow", "50");
    await expectAccessible(page);
    await button("Abort").click();
    await expect(page.getByText("The last profile was aborted")).toBeVisible();
    await expect(page.getByRole("row", { name: "second.csv" })).toContainText("Not profiled");

    release();
    await page.getByRole("link", { name: "See the operation" }).click();
    await page.getByRole("button", { name: /^Actions for profile/ }).click();
    await page.getByRole("menuitem", { name: "Resume" }).click();
    await expect(page.getByRole("row", { name: "second.csv" }).getByText("Done")).toBeVisible();
    await expectAccessible(page);
  } finally {
    bucket.stop();
  }
});

test("a check that could not run keeps its data from passing", async ({ page, server, open }) => {
  const { id, containers } = await server.datastore("Unsure", { "rows.json": [{ id: 1 }] });
  const check = { container_id: containers["rows.json"], rule: "notNull", fields: ["id"] };
  await server.post("/quality-checks", { ...check, description: "Fine" });
  await server.post("/quality-checks", { ...check, description: MARKUP, filter: "id > {{floor}}" });
  await server.run("scan", id);

  await open("/");
  await expect(page.getByRole("row", { name: "Unsure" })).toContainText("Incomplete");
  await page.getByRole("main").getByRole("link", { name: "Unsure" }).click();
  await expect(page.getByText("The last scan was incomplete")).toBeVisible();
  await expect(page.getByRole("region", { name: "Checks that could not run" })).toContainText(MARKUP);
  await page.emulateMedia({ colorScheme: "dark" });
  await expectAccessible(page);

  await page.getByRole("button", { name: "Scan", exact: true }).click();
  await page.getByText("More options").click();
  await page.getByRole("button", { name: "Add a variable" }).click();
  await page.getByLabel("Variable 1").fill("floor");
  await page.getByLabel("SQL 1").fill("0");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Start the scan" }).click();
  await expect(page.getByRole("row", { name: /^rows.json/ })).toContainText("Passing");
});

test("a schedule is made, edited and paused", async ({ page, server, open, refusals }) => {
  const { id } = await server.datastore("Scheduled", { "rows.json": [{ id: 1 }] });
  const stored = async () => (await server.items<Schemas["Schedule"]>(`/operations/schedule?datastore=${id}`))[0];
  const act = async (item: string) => {
    await page.getByRole("button", { name: `Actions for ${MARKUP}` }).click();
    await page.getByRole("menuitem", { name: item }).click();
  };
  await open(`/datastores/${id}/schedules`, await server.user("Editor", id));
  await page.getByRole("button", { name: "New schedule" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill(MARKUP);
  refusals.add(422);
  await page.getByLabel("Crontab").fill("0 0 31 2 *");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByLabel("Crontab")).toHaveAttribute("aria-invalid", "true");
  await page.getByLabel("Crontab").fill("30 4 1 1 *");
  await page.getByLabel("Read only what is new or changed").check();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: MARKUP })).toContainText("At 04:30");

  await act("Edit");
  await page.getByLabel("Crontab").fill("45 4 1 1 *");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: MARKUP })).toContainText("At 04:45");
  await act("Pause");
  await expect(page.getByRole("row", { name: MARKUP })).toContainText("Paused");
  expect(await stored()).toMatchObject({ type: "scan", incremental: true, deactivated: true });
});

test("a webhook is tested, and keeps its secret through an edit", async ({ page, open }) => {
  const credentials: (string | undefined)[] = [];
  const receiver = createServer((request, response) => {
    credentials.push(request.headers.authorization);
    response.statusCode = credentials.length > 2 ? 403 : 200;
    response.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const act = async (item: string) => {
    await page.getByRole("button", { name: "Actions for Hook" }).click();
    await page.getByRole("menuitem", { name: item }).click();
  };
  try {
    await open("/alerts/flows/new");
    await page.getByRole("textbox", { name: "Name" }).fill("Hook");
    await choose(page, "When", "Only by hand");
    await choose(page, "Send to", "Webhook");
    await page
      .getByRole("textbox", { name: "Address" })
      .fill(`http://127.0.0.1:${(receiver.address() as AddressInfo).port}`);
    await choose(page, "Authentication", "Bearer token");
    await page.getByRole("textbox", { name: "Secret" }).fill("hush");
    await page.getByRole("button", { name: "Send a test" }).click();
    await expect(page.getByText("The test was sent")).toBeVisible();
    await page.getByRole("button", { name: "Save" }).click();
    await act("Edit");
    await page.getByRole("textbox", { name: "Description" }).fill("Edited");
    await page.getByRole("button", { name: "Save" }).click();
    await act("Fire it now");
    await expect.poll(() => credentials).toEqual(["Bearer hush", "Bearer hush"]);

    await act("Fire it now");
    await expect.poll(() => credentials).toHaveLength(3);
    await act("See its history");
    await expect(page.getByRole("row", { name: "Not delivered" }).getByText(/^The server answered 403/)).toBeVisible();
    await page.getByRole("link", { name: "Only that of one flow. Show all" }).click();
    await expect(page).toHaveURL(/history$/);
  } finally {
    receiver.close().closeAllConnections();
  }
});

test("a flow's alert reaches the inbox, and leads to the anomalies", async ({ page, server, open }) => {
  const { id, containers } = await server.datastore("Watched", { "rows.json": [{ email: MARKUP }] });
  await server.post("/quality-checks", {
    container_id: containers["rows.json"],
    rule: "containsEmail",
    fields: ["email"],
    description: "Reachable",
  });
  await open("/alerts/flows/new");
  await page.getByRole("textbox", { name: "Name" }).fill("Tell me");
  await choose(page, "Datastores", "Watched");
  await page.keyboard.press("Escape");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: "Tell me" })).toContainText("Watched");

  await server.run("scan", id);
  await page.getByRole("link", { name: "Inbox", exact: true }).click();
  const alert = page.getByRole("row", { name: MARKUP });
  await expect(alert).toBeVisible();
  await expectAccessible(page);
  await alert.getByRole("link", { name: "Open" }).click();
  await expect(page.getByRole("link", { name: `has value '${MARKUP}'` })).toBeVisible();
  await expect(page.getByRole("link", { name: "Inbox, 0 unread" })).toBeVisible();
  await open("/alerts/history");
  await expect(page.getByRole("row", { name: "Tell me" })).toContainText("Delivered");
});
