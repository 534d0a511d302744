// The frame around every screen, and which screen an address stands for.

import { forgetKey, get, patiently, savedKey } from "./api/client.js";
import { endSession, stayLoggedOut } from "./api/login.js";
import { byId, h } from "./ui/dom.js";
import { sleep } from "./ui/waiting.js";
import { brand, button, emptyState, failure, loading, stack, tabs } from "./ui/widgets.js";

/** @typedef {(visit: Visit, ...parts: string[]) => HTMLElement | Promise<HTMLElement>} MakeScreen */

/** @type {{address: RegExp, section: string, load: () => Promise<{default: MakeScreen}>}[]} */
const routes = [
  { address: /^(?:#\/?)?$/, section: "Overview", load: () => import("./screens/overview.js") },
  { address: /^#\/jobs$/, section: "Jobs", load: () => import("./screens/jobs.js") },
  { address: /^#\/jobs\/(\d+)$/, section: "Jobs", load: () => import("./screens/job/job.js") },
  { address: /^#\/submit$/, section: "Submit", load: () => import("./screens/submit/submit.js") },
  { address: /^#\/jobs\/(\d+)\/again$/, section: "Submit", load: () => import("./screens/submit/again.js") },
  { address: /^#\/workers$/, section: "Workers", load: () => import("./screens/workers.js") },
  { address: /^#\/usage$/, section: "Usage", load: () => import("./screens/usage.js") },
  { address: /^#\/admin$/, section: "Admin", load: () => import("./screens/admin/invites.js") },
  { address: /^#\/admin\/people$/, section: "Admin", load: () => import("./screens/admin/people.js") },
  { address: /^#\/admin\/releases$/, section: "Admin", load: () => import("./screens/admin/releases.js") },
  { address: /^#\/admin\/audit$/, section: "Admin", load: () => import("./screens/admin/audit.js") },
];

const preloadAfterMs = 2000;
const logOutPatienceMs = 3000;

const presentRoute = () => routes.find(({ address }) => address.test(location.hash));

/**
 * Fetches the present screen's code at once and the others' a little later, so that the page opens sooner.
 */
export function preloadScreens() {
  Promise.allSettled([presentRoute()?.load()]);
  setTimeout(() => Promise.allSettled(routes.map((route) => route.load())), preloadAfterMs);
}

/** A browser does not ask twice for a module that it failed to get, unless the page is loaded anew. */
async function offerReload() {
  await patiently(() => get("/grid"));
  return emptyState(
    "This screen could not be loaded",
    button("Reload the page", () => location.reload()),
  );
}

/** @param {Grid} grid */
function sectionsFor(grid) {
  const common = { Overview: "#/", Jobs: "#/jobs", Submit: "#/submit", Workers: "#/workers", Usage: "#/usage" };
  return grid.role === "admin" ? { ...common, Admin: "#/admin" } : common;
}

/** @param {Grid} grid */
function account(grid) {
  // Without its key the cookie is useless, so this works also while the master is away.
  const logOut = async () => {
    const key = savedKey() ?? "";
    if (grid.sign_on) stayLoggedOut();
    forgetKey();
    await Promise.race([Promise.allSettled([endSession(key)]), sleep(logOutPatienceMs)]);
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
  const [, ...parts] = location.hash.match(route.address) ?? [];
  try {
    const screen = await route.load().then(
      (module) => module.default,
      () => offerReload,
    );
    return await screen(visit, ...parts);
  } catch (error) {
    return stack(failure(error), home);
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
    const route = presentRoute();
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
