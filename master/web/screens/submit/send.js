// From a draft to a job on the master.

import { call, patiently } from "../../api/client.js";
import { upload } from "../../api/upload.js";
import { isLocal } from "./files.js";

/**
 * @param {Draft} draft
 * @param {AbortSignal} signal
 * @param {(progress: import("../../api/upload.js").Progress) => void} report
 * @returns {Promise<Job>}
 */
export async function sendJob(draft, signal, report) {
  report({ done: 0, total: 0, setback: "" });
  const ownInputs = Object.entries(draft.pack_inputs ?? {});
  const all = new Set([...draft.inputs, ...ownInputs.flatMap(([, inputs]) => inputs)]);
  const uploaded = await upload([...all].filter(isLocal), signal, report);
  /** @param {Draft["inputs"]} inputs */
  const sent = (inputs) => inputs.map((input) => (isLocal(input) ? uploaded.get(input) : input));
  const body = {
    ...draft,
    inputs: sent(draft.inputs),
    pack_inputs: Object.fromEntries(ownInputs.map(([index, inputs]) => [index, sent(inputs)])),
  };
  // With the key, a request that is repeated because its answer was lost makes no second job.
  const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
  return patiently(
    () => call("POST", "/jobs", { body, headers, signal }),
    (problem) => report({ done: 1, total: 1, setback: problem.message }),
  );
}
