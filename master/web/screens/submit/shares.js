// Inputs that stay on a file server. A browser cannot see them, so the user names each by its path.

import { Problem } from "../../api/client.js";
import { isWithin } from "./files.js";

/** @param {string} path */
export function absolutePath(path) {
  if (!path.startsWith("/")) throw new Problem(`'${path}' must be an absolute path, which starts with /`);
  return path.replace(/\/+/g, "/").replace(/(?<=.)\/$/, "");
}

/** @param {string} path */
const isOnGrid = (path) => /^job:\d+(\/|$)/.test(path);

export class SharedFiles {
  /** @param {Draft} draft Gets the inputs. @param {Share[]} shares */
  constructor(draft, shares) {
    this.draft = draft;
    this.shares = shares;
  }

  /** @param {string} path */
  shareOf(path) {
    const share = this.shares.find((share) => isWithin(path, share.path));
    if (!share)
      throw new Problem(
        `${path} is in no shared folder: add its folder under Job options, or upload the file`,
      );
    return share;
  }

  /**
   * Makes the file an input, and gives its name: its path below the shared folder.
   * @param {string} typed
   */
  add(typed) {
    const path = absolutePath(typed);
    const name = path.slice(this.shareOf(path).path.length + 1);
    const known = this.draft.inputs.find((input) => input.name === name);
    if (!known) this.draft.inputs.push({ name, path });
    else if (!("path" in known) || known.path !== path)
      throw new Problem(`${path} and another input would both be called ${name}`);
    return name;
  }

  /**
   * The name of the input that the user means: an uploaded file or folder, or a path on a share.
   * @param {string} typed
   */
  resolve(typed) {
    const name = typed.replace(/^\.\/|\/$/g, "");
    if (typed.startsWith("/")) return this.add(typed);
    if (isOnGrid(typed)) return typed;
    if (this.draft.inputs.some((input) => isWithin(input.name, name))) return name;
    throw new Problem(`there is no ${typed} among the job's files: add it under Files`);
  }
}
