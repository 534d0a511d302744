// The line that installs the Python package and the traygrid command from this master.

import { get, patiently } from "../api/client.js";
import { copyable } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { failure, muted, select } from "../ui/widgets.js";

const systemNames = { linux: "Linux", windows: "Windows", any: "Python alone, as on a Mac" };

/** @type {Page<Client> | undefined} The master reads each wheel for its hash, so it is asked once. */
let served;

function likelySystem() {
  if (navigator.userAgent.includes("Windows")) return "windows";
  return navigator.userAgent.includes("Linux") ? "linux" : "any";
}

/** @param {Client[]} clients @param {string} system */
function steps(clients, system) {
  const client =
    clients.find((each) => each.system === system) ?? clients.find((each) => each.system === "any");
  if (!client)
    return muted(
      "This master has no client for that system. An admin can put its wheel into the data folder.",
    );
  const login = client.system === "any" ? "python -m traygrid login" : "traygrid login";
  return [
    copyable("The line that installs the client", client.line),
    muted(
      client.system !== system && "This master has no traygrid command for that system. ",
      client.system === "any"
        ? "This brings the Python package. "
        : "This brings the Python package and the traygrid command. ",
      "Paste it into a terminal, in a virtual or conda environment, and then run ",
      h("code", {}, `${login} "INVITE"`),
      ".",
    ),
  ];
}

/** The choice of a system, and what to type there. */
export function clientInstaller() {
  const element = h("div", { class: "live" });
  async function show() {
    try {
      const { items } = (served ??= await patiently(() => get("/clients")));
      patch(element, steps(items, system.value));
    } catch (error) {
      patch(element, failure(error));
    }
  }
  const system = select("System of the client", systemNames, show);
  system.value = likelySystem();
  show();
  return { system, element };
}
