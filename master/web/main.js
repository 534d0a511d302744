// Starts the page: settles who is logged in, and then shows the grid or the login screen.

import { connection, forgetKey, get, keepKey, patiently, Problem, savedKey } from "./api/client.js";
import {
  askProxy,
  beginSession,
  endSession,
  hasLoggedOut,
  signOn,
  takeInviteFromAddress,
  takeKeyFromAddress,
} from "./api/login.js";
import { loginScreen } from "./screens/login.js";
import { preloadScreens, showShell } from "./shell.js";
import { confirm, toast } from "./ui/dialog.js";
import { byId } from "./ui/dom.js";
import { button } from "./ui/widgets.js";

/** @param {string} [complaint] @param {string | null} [visitor] Whom a proxy would let in. */
function showLogin(complaint, visitor) {
  byId("page").replaceChildren(loginScreen(complaint, visitor));
  byId("page").querySelector("input")?.focus();
}

/** Who the session stands for; null if it has ended. */
async function savedCaller() {
  try {
    return /** @type {Grid} */ (await patiently(() => get("/grid")));
  } catch (error) {
    if (!(error instanceof Problem && error.status === 401)) throw error;
    forgetKey();
    return null;
  }
}

/**
 * A link must not slip somebody else's login under a user, who would then upload to that account.
 * @param {string} invite
 * @param {Grid | null} present
 */
async function accept(invite, present) {
  const { key, grid: invited } = await patiently(() => beginSession(invite));
  if (present && present.name !== invited.name) {
    const question = `You are logged in as ${present.name}. This link is an invite for ${invited.name}.`;
    if (!(await confirm("Change your login?", question, "Use the invite"))) {
      await endSession(key);
      return present;
    }
  }
  const formerKey = savedKey();
  keepKey(key);
  if (formerKey) await Promise.allSettled([endSession(formerKey)]);
  return invited;
}

/**
 * A standby may have taken over. Over plain HTTP we came through a tunnel, or through `traygrid open`, which
 * finds it by itself.
 * @param {Grid} grid
 */
function offerOtherAddresses({ urls }) {
  if (urls.length < 2 || location.protocol !== "https:") return;
  for (const { origin, host } of urls.map((url) => new URL(url))) {
    const go = () => location.assign(`${origin}/#key=${savedKey()}`);
    if (origin !== location.origin) byId("offline").append(" ", button(`Try ${host}`, go));
  }
}

async function start() {
  const invite = takeInviteFromAddress();
  takeKeyFromAddress();
  localStorage.removeItem("traygrid.token"); // Where version 0.1.0 kept the invite's token.
  const wasLoggedIn = savedKey() !== null;
  if (invite || wasLoggedIn) preloadScreens();
  let caller = wasLoggedIn ? await savedCaller() : null;
  try {
    if (invite) caller = await accept(invite, caller);
  } catch (error) {
    if (!caller) return showLogin(/** @type {Error} */ (error).message);
    toast(error);
  }
  // Somebody else may have signed on in this browser since the session began.
  const visitor = !caller || caller.sign_on ? await askProxy() : null;
  if (visitor && visitor !== caller?.sign_on) {
    if (caller) await endSession(savedKey() ?? "").then(forgetKey);
    if (hasLoggedOut()) return showLogin("", visitor);
    caller = await patiently(signOn);
  }
  if (!caller)
    return showLogin(wasLoggedIn ? "Your session has ended, or your invite has been revoked." : "");
  connection.addEventListener("refused", () => location.reload());
  offerOtherAddresses(caller);
  showShell(caller);
}

connection.addEventListener("lost", () => (byId("offline").hidden = false));
connection.addEventListener("found", () => (byId("offline").hidden = true));
// Another tab has logged in or out.
addEventListener("storage", () => location.reload());
// An invite that is opened where the page already shows loads no new document.
addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
// A file that misses its drop zone would take the page's place.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (/** @type {DragEvent} */ (event).dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}
start().catch((error) => showLogin(error.message));
