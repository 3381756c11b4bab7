import type { Schemas } from "../src/api/client";
import { expect, test } from "./harness";

test("a link signs in once, leaves the address, and its token ends with the session", async ({
  page,
  server,
  refusals,
}) => {
  const { path } = await server.post<Schemas["SignInLink"]>("/user-tokens/link");
  await page.goto(path);
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
  expect(page.url()).toBe(`${server.origin}/ui/`);

  const active = async () => (await server.get<Schemas["Token"][]>("/user-tokens")).filter((it) => it.active).length;
  const before = await active();
  refusals.add(401).add(404);
  await page.getByRole("button", { name: "Account" }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await expect.poll(active).toBe(before - 1);

  await page.goto(path);
  await expect(page.getByText("This sign-in link has been used")).toBeVisible();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("a deep link survives signing in, and a revoked token leads back to the form", async ({
  page,
  server,
  refusals,
}) => {
  const token = await server.post<Schemas["IssuedToken"]>("/user-tokens", { name: "pasted" });
  await page.goto("/ui/operations?result=failure");
  await page.getByLabel("Token", { exact: true }).fill(token.bearer_token);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("combobox", { name: "Result" })).toHaveValue("Could not run");

  refusals.add(401);
  await server.call("PUT", `/user-tokens/${token.id}`, { revoke: true });
  await page.reload();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("what is not there says so", async ({ page, open, refusals }) => {
  await open("/no/such/page");
  await expect(page.getByText("No page has this address")).toBeVisible();
  refusals.add(404);
  await open("/datastores/999999");
  await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();
  await expect(page.getByRole("main")).toContainText("Datastore id: 999999 not found");
  await page.getByRole("link", { name: "Go to the overview" }).click();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
});
