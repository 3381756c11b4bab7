import type { Schemas } from "../src/api/client";
import { expect, expectAccessible, MARKUP, test, write } from "./harness";

test.use({ serverName: "empty" });

const NAME = `Shop ${MARKUP}`;
const orders = (count: number) =>
  Array.from({ length: count }, (_, i) => ({ id: i + 1, status: i % 2 ? "paid" : "open", [MARKUP]: "note" }));

test("from nothing to a first anomaly, which a Reporter can then read but not touch", async ({
  page,
  server,
  open,
  refusals,
}) => {
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const link = (name: string | RegExp) => page.getByRole("main").getByRole("link", { name });
  const folder = server.folder({ "shop/orders.json": orders(60) });

  await test.step("sign in", async () => {
    await page.goto("/ui/");
    await expect(button("Sign in")).toBeVisible();
    await expectAccessible(page);
    refusals.add(401);
    await page.getByLabel("Token", { exact: true }).fill("wrong");
    await button("Sign in").click();
    await expect(page.getByText("The token was not issued by this server")).toBeVisible();
    await page.getByLabel("Token", { exact: true }).fill(server.token);
    await page.keyboard.press("Enter");
    await expect(page.getByText("No data is being watched yet")).toBeVisible();
    refusals.clear();
    await expectAccessible(page);
  });

  await test.step("add a datastore", async () => {
    await link("Add a datastore").click();
    await page.getByRole("textbox", { name: "Name", exact: true }).fill(NAME);
    refusals.add(422);
    await page.getByRole("textbox", { name: "Folder" }).fill("not a folder");
    await button("Test the connection").click();
    await expect(page.getByRole("textbox", { name: "Folder" })).toHaveAttribute("aria-invalid", "true");
    await page.getByRole("textbox", { name: "Folder" }).fill(folder);
    await page.getByLabel("Path").fill("/nowhere");
    await button("Test the connection").click();
    await expect(page.getByText("The source could not be reached")).toBeVisible();
    refusals.clear();
    await page.getByLabel("Path").fill("/shop");
    await button("Test the connection").click();
    await expect(page.getByText("The connection works")).toBeVisible();
    await expectAccessible(page);
    await button("Add and sync").click();
    await expect(page.getByRole("heading", { name: NAME })).toBeVisible();
    await expect(link("orders.json")).toBeVisible();
  });

  await test.step("profile, and review the inferred checks", async () => {
    await button("Profile the data").click();
    await expectAccessible(page);
    await button("Start the profile").click();
    await link("Review the checks").click();
    await expect(
      page.getByRole("row").filter({ hasText: "Expected Values" }).filter({ hasText: "status" }),
    ).toContainText("Draft");
    await page.getByRole("columnheader").getByRole("checkbox").check();
    await expectAccessible(page);
    await button("Activate").click();
    await expect(button("Run the first scan")).toBeVisible();
  });

  await test.step("scan", async () => {
    write(folder, { "shop/orders.json": [...orders(60), { id: 61, status: MARKUP, [MARKUP]: "note" }] });
    await button("Run the first scan").click();
    await button("Start the scan").click();
    await expect(page.getByRole("region", { name: "Getting started" })).toBeHidden();
    await page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: "Overview" }).click();
    await expect(page.getByRole("row", { name: /^orders\.json/ })).toContainText("Failing");
    await expect(link(/^Failing checks 1\b/)).toBeVisible();
    await expectAccessible(page);
    await link(/^Open anomalies 1\b/).click();
    await link(`has value '${MARKUP}'`).click();
    await expect(page.locator("mark")).toContainText(MARKUP);
  });

  await test.step("as a Reporter", async () => {
    const [datastore] = await server.items<Schemas["Datastore"]>("/datastores");
    await server.post("/teams", { name: "Owners" });
    await server.call("PUT", `/datastores/${datastore!.id}`, { teams: ["Owners"] });
    await open("/", await server.user("Reporter", datastore!.id));
    await expect(page.getByRole("row", { name: NAME })).toContainText("Failing");
    await expect(page.getByRole("link", { name: "Add a datastore" })).toHaveCount(0);
    await expectAccessible(page);

    const tabs = page.getByRole("navigation", { name: "Sections" }).getByRole("link");
    const offers = page.getByRole("main").getByRole("button", { name: /Sync|Profile|Scan|New|Add|Actions/ });
    await link(NAME).click();
    await expect(tabs).toHaveText([/Overview/, /Checks/, /Anomalies/, /Operations/, /Schedules/]);
    await expect(offers).toHaveCount(0);
    await tabs.getByText("Operations").click();
    await expect(page.getByRole("row", { name: /^Scan/ })).toContainText("Checks failed");
    await expect(offers).toHaveCount(0);
    await tabs.getByText("Overview").click();
    await link("orders.json").click();
    await expect(tabs).toHaveText([/Overview/, /Fields/, /Checks/, /Anomalies/, /Operations/]);
    await tabs.getByText("Fields").click();
    await page.getByRole("treeitem", { name: MARKUP }).click();
    await expect(page.getByRole("heading", { name: MARKUP })).toBeVisible();
    await expect(page.getByRole("region", { name: "Values" })).toContainText("note");
    await expect(link("Add a check")).toHaveCount(0);
    await expect(page.getByRole("button", { name: "Expect these values" })).toHaveCount(0);
    await expect(offers).toHaveCount(0);
    await expectAccessible(page);
    await open("/settings");
    await expect(tabs).toHaveText(["Connections", "Tokens", "Tags"]);
    await expect(offers).toHaveCount(0);
  });
});
