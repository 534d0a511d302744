// From an invite, or from a proxy's single sign-on, to a session. The invite itself is not kept.

import { call, get, keepKey, keyHeader, Problem, savedKey, willPass } from "./client.js";

const loggedOutName = "traygrid.logged-out";

const newKey = () => crypto.getRandomValues(new Uint32Array(8)).join("_");

/** After a logout, the page must not sign on again by itself. */
export const stayLoggedOut = () => localStorage.setItem(loggedOutName, "yes");
export const hasLoggedOut = () => localStorage.getItem(loggedOutName) !== null;

/**
 * Whom the lab's proxy takes the visitor for. One that sends strangers off to another site gives no answer.
 * @returns {Promise<string | null>}
 */
export async function askProxy() {
  try {
    return (await get("/sign-on")).sign_on;
  } catch (error) {
    if (willPass(error)) return null;
    throw error;
  }
}

/** @returns {Promise<Grid>} */
export async function signOn() {
  const key = newKey();
  const grid = await call("POST", "/sign-on", { headers: { [keyHeader]: key } });
  keepKey(key);
  localStorage.removeItem(loggedOutName);
  return grid;
}

/**
 * The token in an invite, whatever mail or an editor has put around it; or a bare token.
 * @param {string} text
 */
function tokenOf(text) {
  const token = (text.match(/[#&]token=([\w.~-]+)/) ?? text.trim().match(/^([\w.~-]+)$/))?.[1];
  if (!token) throw new Problem("That is not a whole invite. It should read https://HOST:PORT/#token=…");
  return token;
}

/** Takes an invite out of the address bar and the tab's history. Null if there is none. */
export function takeInviteFromAddress() {
  const { hash } = location;
  if (!hash.includes("token=")) return null;
  history.replaceState(null, "", "/#/");
  return hash;
}

/** The page at another of the grid's addresses may have sent its key along, for the cookie may be here too. */
export function takeKeyFromAddress() {
  const key = location.hash.match(/^#key=(\w+)$/)?.[1];
  if (!key) return;
  history.replaceState(null, "", "/#/");
  if (!savedKey()) keepKey(key);
}

/**
 * Does nothing if the session has ended already.
 * @param {string} key
 */
export async function endSession(key) {
  try {
    await call("DELETE", "/session", { headers: { [keyHeader]: key } });
  } catch (error) {
    if (!(error instanceof Problem && error.status === 401)) throw error;
  }
}

/**
 * The page goes over to the new session once it keeps the key.
 * @param {string} invite
 * @returns {Promise<{key: string, grid: Grid}>}
 */
export async function beginSession(invite) {
  const token = tokenOf(invite);
  const key = newKey();
  try {
    return { key, grid: await call("POST", "/session", { token, headers: { [keyHeader]: key } }) };
  } catch (error) {
    const status = error instanceof Problem ? error.status : 0;
    if (status === 401) {
      throw new Problem(
        "This grid does not know that invite. It has expired, or was revoked, used up, cut short, or made by another grid.",
      );
    }
    if (status === 403) {
      throw new Problem(
        "That invite is for a machine, and is no login. Ask an admin for a user's invite.",
      );
    }
    throw error;
  }
}
