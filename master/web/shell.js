// The frame around every screen, and which screen an address stands for.

import { forgetToken } from "./api/client.js";
import { auditScreen } from "./screens/admin/audit.js";
import { invitesScreen } from "./screens/admin/invites.js";
import { releasesScreen } from "./screens/admin/releases.js";
import { jobScreen } from "./screens/job/job.js";
import { jobsScreen } from "./screens/jobs.js";
import { overviewScreen } from "./screens/overview.js";
import { submitScreen } from "./screens/submit/submit.js";
import { workersScreen } from "./screens/workers.js";
import { byId, h } from "./ui/dom.js";
import { brand, button, emptyState, failure, loading, tabs } from "./ui/widgets.js";

/** @typedef {(visit: Visit, ...parts: string[]) => HTMLElement | Promise<HTMLElement>} MakeScreen */

/** @type {{address: RegExp, section: string, screen: MakeScreen}[]} */
const routes = [
  { address: /^(?:#\/?)?$/, section: "Overview", screen: overviewScreen },
  { address: /^#\/jobs$/, section: "Jobs", screen: jobsScreen },
  { address: /^#\/jobs\/(\d+)$/, section: "Jobs", screen: jobScreen },
  { address: /^#\/submit$/, section: "Submit", screen: submitScreen },
  { address: /^#\/workers$/, section: "Workers", screen: workersScreen },
  { address: /^#\/admin$/, section: "Admin", screen: invitesScreen },
  { address: /^#\/admin\/releases$/, section: "Admin", screen: releasesScreen },
  { address: /^#\/admin\/audit$/, section: "Admin", screen: auditScreen },
];

/** @param {Grid} grid */
function sectionsFor(grid) {
  const common = { Overview: "#/", Jobs: "#/jobs", Submit: "#/submit", Workers: "#/workers" };
  return grid.role === "admin" ? { ...common, Admin: "#/admin" } : common;
}

/** @param {Grid} grid */
function account(grid) {
  const logOut = () => {
    forgetToken();
    location.replace("/");
  };
  const name = h("span", { class: "clipped muted", title: `${grid.name} (${grid.role})` }, grid.name);
  return h("div", { class: "account" }, name, button("Log out", logOut, "quiet"));
}

/** @param {typeof routes[0] | undefined} route @param {Visit} visit */
async function makeScreen(route, visit) {
  const home = h("a", { href: "#/" }, "Go to the overview");
  if (!route) return emptyState("There is no such screen", home);
  if (route.section === "Admin" && !visit.isAdmin) return emptyState("This screen is for admins", home);
  try {
    return await route.screen(visit, ...(location.hash.match(route.address) ?? []).slice(1));
  } catch (error) {
    return h("div", { class: "stack" }, failure(error), home);
  }
}

/** @param {KeyboardEvent} event */
function searchOnSlash(event) {
  const search = /** @type {HTMLElement | null} */ (document.querySelector("input[type=search]"));
  const isTyping = /** @type {Element} */ (event.target).closest("input, textarea, select, dialog");
  if (event.key !== "/" || isTyping || !search) return;
  event.preventDefault();
  search.focus();
}

/** @param {Grid} grid */
export function showShell(grid) {
  const menu = h("div", { class: "menu" });
  const main = h("main", { tabindex: -1 });
  const skip = button("Skip to the content", () => main.focus(), "skip");
  const bar = h("div", { class: "bar" }, h("a", { href: "#/" }, brand()), menu, account(grid));
  byId("page").replaceChildren(skip, h("header", {}, bar), main, h("footer", {}, `Traygrid ${grid.version}`));

  let leaving = new AbortController();
  const navigate = async () => {
    leaving.abort();
    const { signal } = (leaving = new AbortController());
    const route = routes.find(({ address }) => address.test(location.hash));
    menu.replaceChildren(tabs("Sections", sectionsFor(grid), route?.section));
    document.title = `${route?.section ?? "Not found"} · Traygrid`;
    main.replaceChildren(loading());
    const screen = await makeScreen(route, { signal, grid, isAdmin: grid.role === "admin" });
    if (!signal.aborted) main.replaceChildren(screen);
  };
  addEventListener("hashchange", () => {
    navigate();
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  addEventListener("keydown", searchOnSlash);
  navigate();
}
