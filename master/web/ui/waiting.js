// Waiting for time to pass, and for the user to look.

/**
 * Ends early if `signal` fires.
 * @param {number} ms
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export function sleep(ms, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}

export async function whenVisible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/**
 * Runs `action` once the calls have ceased for a moment, as when typing stops.
 * @param {() => void} action
 */
export function whenSettled(action) {
  const settleMs = 200;
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, settleMs);
  };
}
