// Checks the user's own Node before any newer syntax is loaded. This file, and those that import
// it, must parse on Node 12, which is what Ubuntu 22.04 installs.
const OLDEST_NODE = 18;

/**
 * @param {string} task
 * @param {string[]} args
 * @returns {void}
 */
export function launch(task, args) {
  if (parseInt(process.versions.node) < OLDEST_NODE) {
    console.error(
      `Ringside needs Node ${OLDEST_NODE} or later and this is ${process.versions.node}: ` +
        "install a newer one, from nodejs.org or with nvm.",
    );
    process.exitCode = 3;
    return;
  }
  void import("./hand_over.mjs").then(({ handOver }) => handOver(task, args));
}
