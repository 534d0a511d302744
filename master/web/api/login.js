// From an invite to a token that the master accepts.

import { call, Problem } from "./client.js";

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

/** @param {string} invite @returns {Promise<{token: string, grid: Grid}>} */
export async function checkInvite(invite) {
  const token = tokenOf(invite);
  try {
    const grid = await call("GET", "/grid", { token });
    return { token: grid.must_log_in ? (await call("POST", "/logins", { token })).token : token, grid };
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
