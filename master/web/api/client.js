// Requests to the master's API. A session has two halves: a cookie, which no script can read, and the page's
// key, which no other site or port can. Each is useless without the other.

import { sleep } from "../ui/waiting.js";

const keyName = "traygrid.page-key";
const answerDeadlineMs = 45_000;
const retryPauseMs = 1500;

/** Tells of the master being "lost" and "found", and of the session being "refused". */
export const connection = new EventTarget();

export const keyHeader = "Traygrid-Page-Key";
export const savedKey = () => localStorage.getItem(keyName);
/** @param {string} key */
export const keepKey = (key) => localStorage.setItem(keyName, key);
export const forgetKey = () => localStorage.removeItem(keyName);

/** What the master refused, or the page in its place. */
export class Problem extends Error {
  /**
   * @param {string} detail
   * @param {string | null} field The member of the request that is at fault.
   * @param {number} status 0 if no answer came.
   */
  constructor(detail, field = null, status = 400) {
    super(detail);
    this.field = field;
    this.status = status;
  }
}

/**
 * Whether the same request may succeed later.
 * @param {unknown} error
 */
export const willPass = (error) => error instanceof Problem && [0, 502, 503, 504].includes(error.status);

export function unreachable() {
  connection.dispatchEvent(new Event("lost"));
  return new Problem("the master cannot be reached", null, 0);
}

/**
 * Throws the problem in an answer, which may also be a proxy's.
 * @param {number} status
 * @param {string} body
 */
export function checkAnswer(status, body) {
  if (status === 502 || status === 504) throw unreachable();
  const problem = status < 400 ? null : problemIn(status, body);
  if (problem?.title === "Standing by") throw unreachable();
  connection.dispatchEvent(new Event("found"));
  if (problem) throw new Problem(problem.detail, problem.field, status);
}

/**
 * @param {number} status
 * @param {string} body
 * @returns {{title?: string, detail: string, field?: string | null}}
 */
function problemIn(status, body) {
  const detail = `something on the way to the master answered with status ${status}`;
  try {
    return { detail, ...JSON.parse(body) };
  } catch {
    return { detail }; // Not the master's words, then.
  }
}

/**
 * @typedef {{body?: unknown, headers?: Record<string, string>, signal?: AbortSignal, token?: string}} Options
 */

/**
 * @template T
 * @param {string} method
 * @param {string} path Below /api/v1.
 * @param {Options} options
 * @param {(response: Response) => Promise<T>} read
 */
export async function request(method, path, { body, headers, signal, token }, read) {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const abort = () => stop.abort();
  signal?.addEventListener("abort", abort);
  const deadline = method === "GET" ? setTimeout(abort, answerDeadlineMs) : undefined;
  try {
    const response = await fetch(`/api/v1${path}`, {
      method,
      headers: {
        ...(token && { Authorization: `Bearer ${token}` }),
        [keyHeader]: savedKey() ?? "",
        "Content-Type": "application/json",
        ...headers,
      },
      body: body === undefined ? null : body instanceof Blob ? body : JSON.stringify(body),
      cache: "no-store",
      signal: stop.signal,
    });
    clearTimeout(deadline);
    if (response.status === 401 && !token) connection.dispatchEvent(new Event("refused"));
    checkAnswer(response.status, response.ok ? "" : await response.text());
    return await read(response);
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof TypeError || stop.signal.aborted ? unreachable() : error;
  } finally {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", abort);
  }
}

/** @param {string} method @param {string} path @param {Options} options @returns {Promise<any>} */
export const call = (method, path, options = {}) =>
  request(method, path, options, (response) => response.json());

/** @param {string} path @param {unknown} [body] */
export const post = (path, body) => call("POST", path, { body });

/**
 * @param {string} path
 * @param {Record<string, string | number | boolean | null | undefined>} query Empty values are left out.
 * @param {AbortSignal} [signal]
 */
export function get(path, query = {}, signal) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return call("GET", text ? `${path}?${text}` : path, { signal });
}

/**
 * Every item of a list.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {Record<string, string>} [query]
 */
export async function getAll(path, signal, query) {
  /** @type {any[]} */
  let items = [];
  let after = null;
  do {
    /** @type {Page<any>} */
    const page = await get(path, { ...query, after }, signal);
    items = items.concat(page.items);
    after = page.next;
  } while (after);
  return items;
}

/**
 * Repeats `attempt` while the master is away or busy.
 * @template T
 * @param {() => Promise<T>} attempt
 * @param {(problem: Problem) => void} [onSetback]
 * @returns {Promise<T>}
 */
export async function patiently(attempt, onSetback) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!willPass(error)) throw error;
      onSetback?.(/** @type {Problem} */ (error));
      await sleep(retryPauseMs);
    }
  }
}
