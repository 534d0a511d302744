// A command line's words and placeholders. Quotes work as in a shell, but nothing is expanded and no shell
// runs it.

import { Problem } from "../api/client.js";

// Single quotes, double quotes, an escape, white space, or any other character.
const piece = /'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([^])|(\s+)|([^])/gu;
const braces = /\{([^{}]*)\}/g;

/** @param {string} character One that stands outside quotes. */
function checkPlain(character) {
  if ("'\"".includes(character)) throw new Problem(`a ${character} opens a quote, but none closes it`);
  if (character === "\\") throw new Problem("the line ends in a \\, as if more should follow");
  if ("|&;<>`".includes(character)) {
    throw new Problem(
      `no shell runs this line, so ${character} would do nothing: write sh -c '…' around it, or quote it`,
    );
  }
}

/** @param {string} line */
export function splitWords(line) {
  const words = [];
  /** @type {string | null} */
  let word = null;
  for (const [, single, double, escaped, space, plain] of line.matchAll(piece)) {
    if (plain) checkPlain(plain);
    if (escaped === "\n") continue;
    if (space && word !== null) words.push(word);
    const unquoted = double?.replace(/\\(?:\n|([\\"$`]))/g, "$1");
    word = space ? null : (word ?? "") + (single ?? unquoted ?? escaped ?? plain);
  }
  return word === null ? words : [...words, word];
}

/**
 * `text` as one word for a shell.
 * @param {string} text
 */
export const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * The line that `splitWords`, or a shell, splits into these words.
 * @param {string[]} words
 */
export const joinWords = (words) =>
  words.map((word) => (/^[\p{L}\p{N}_+=:./@%{}-]+$/u.test(word) ? word : quoted(word))).join(" ");

/** @param {string} text */
export const bracedNames = (text) => Array.from(text.matchAll(braces), (match) => match[1]);

/**
 * As on workers, only the letters A to Z have a case.
 * @param {string} text
 */
export const lowerCase = (text) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/**
 * Braces that name nothing stay. Case is ignored where that leaves one meaning, but not in a shell's ${PATH}.
 * @param {string} text
 * @param {number} index
 * @param {Table} [table]
 */
export function fillPlaceholders(text, index, table) {
  const [columns, row] = [table?.columns ?? [], table?.rows[index - 1] ?? []];
  return text.replace(braces, (whole, name, at) => {
    if (columns.includes(name) || name === "index") return row[columns.indexOf(name)] ?? String(index);
    if (text[at - 1] === "$") return whole;
    const fitting = row.filter((_, place) => lowerCase(columns[place]) === lowerCase(name));
    if (fitting.length === 1) return fitting[0];
    return lowerCase(name) === "index" ? String(index) : whole;
  });
}
