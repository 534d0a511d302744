// What a user would type to get a job's options as they are.

import { parseDuration, spellDuration, spellSize } from "./quantities.js";

/** @type {Partial<Record<JobOption["type"], (value: any) => string>>} */
const spellings = {
  size: (bytes) => (bytes > 0 ? spellSize(bytes) : ""),
  duration: spellDuration,
  jobs: (ids) => ids.join(", "),
  texts: (texts) => texts.join("\n"),
  variables: (variables) =>
    Object.entries(variables)
      .map((variable) => variable.join("="))
      .join("\n"),
  shares: (/** @type {Share[]} */ shares) =>
    shares.map(({ path, writable }) => (writable ? `${path}:rw` : path)).join("\n"),
};

/** @param {any} job A submission. @param {string} member Such as "needs.cpus". */
export const memberOf = (job, member) => member.split(".").reduce((object, name) => object[name], job);

/**
 * Empty for an option that has its default. A flag is otherwise "yes" or "no".
 * @param {Submission} job
 * @param {JobOption} option
 */
export function typedOption(job, { member, type, fallback }) {
  const value = memberOf(job, member) ?? null;
  if (value === null) return "";
  if (type === "flag") return value === (fallback !== "") ? "" : value ? "yes" : "no";
  if (type === "duration" && fallback && value === parseDuration(fallback)) return "";
  const text = (spellings[type] ?? String)(value);
  return text === fallback ? "" : text;
}
