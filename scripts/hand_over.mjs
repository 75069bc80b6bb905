// Hands over to the set-up in Python. Runs on the user's own Node, so it needs no package.
import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";

const scripts = fileURLToPath(new URL(".", import.meta.url));
const root = fileURLToPath(new URL("..", import.meta.url));
const parent = process.ppid;

/**
 * Runs a command to its end, passing signals on.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} [options]
 * @returns {Promise<number>} its exit code
 */
function run(command, args, options = {}) {
  const child = spawn(command, args, { stdio: "inherit", ...options });
  /** @type {NodeJS.Signals[]} */
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  /** @param {NodeJS.Signals} signal */
  const pass = (signal) => {
    // A terminal's Ctrl-C reaches the child by itself, and a second one would cut its clean-up short.
    if (signal !== "SIGINT" || !process.stdin.isTTY) child.kill(signal);
  };
  for (const signal of signals) process.on(signal, pass);
  // npm passes a signal only to the shell between it and us, which dies without passing it on.
  const orphanWatch = setInterval(() => {
    if (!process.env.npm_lifecycle_event || process.ppid === parent) return;
    clearInterval(orphanWatch);
    child.kill("SIGTERM");
  }, 500).unref();
  return new Promise((resolve) => {
    child.on("error", (error) => {
      console.error(
        `Ringside needs ${command} on PATH, and could not start it (${error.message}).`,
      );
      resolve(1);
    });
    child.on("exit", (code, signal) => {
      clearInterval(orphanWatch);
      for (const name of signals) process.off(name, pass);
      resolve(code ?? 128 + constants.signals[signal ?? "SIGTERM"]);
    });
  });
}

/**
 * Builds the site, and optionally serves it, on a host for which there is no toolchain.
 * @param {boolean} serve
 * @returns {Promise<number>}
 */
async function siteAlone(serve) {
  if (process.env.RINGSIDE_CONFIG || process.env.RINGSIDE_PUBLIC_URL) {
    console.error(
      "With no backend here, only RINGSIDE_BASE_PATH gives the site a sub-path.",
    );
  }
  if (!root.split(sep).includes("node_modules"))
    return siteIn(join(root, "site"), serve);

  // An installed package's folder is npm's, and may be read-only.
  const copy = mkdtempSync(join(tmpdir(), "ringside-"));
  try {
    cpSync(root, copy, { recursive: true });
    return await siteIn(join(copy, "site"), serve);
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/**
 * @param {string} site
 * @param {boolean} serve
 * @returns {Promise<number>}
 */
async function siteIn(site, serve) {
  const options = {
    cwd: site,
    env: { ...process.env, ASTRO_TELEMETRY_DISABLED: "1" },
  };
  const npm = { ...options, shell: process.platform === "win32" };
  let code = await run("npm", ["ci", "--omit=dev"], npm);
  if (code !== 0) return code;

  // If the user's own Node is too old for Astro, npm supplies one.
  const findNode = [
    "exec",
    "--yes",
    "--package=node@24",
    "--",
    "node",
    "-p",
    "process.execPath",
  ];
  const node =
    parseInt(process.versions.node) >= 24
      ? process.execPath
      : execFileSync("npm", findNode, { ...npm, encoding: "utf8" }).trim();
  const astro = "node_modules/astro/bin/astro.mjs";
  code = await run(node, [astro, "build"], options);
  if (code !== 0 || !serve) return code;

  const host = process.env.RINGSIDE_HOST || "127.0.0.1";
  const port = process.env.RINGSIDE_PORT || "8080";
  return run(node, [astro, "preview", "--host", host, "--port", port], options);
}

/**
 * @param {string} task
 * @param {string[]} args
 * @returns {Promise<void>}
 */
export async function handOver(task, args) {
  if (process.platform === "linux" && ["x64", "arm64"].includes(process.arch)) {
    process.exitCode = await run("python3", [
      "-B",
      "-E",
      `${scripts}setup_main.py`,
      task,
      ...args,
    ]);
  } else if (task === "build") {
    process.exitCode = await siteAlone(false);
  } else {
    console.error(
      `Labs need Linux on x64 or arm64 and this is ${process.platform} on ${process.arch}: ` +
        "to run them, start Ringside in a Linux virtual machine or in WSL 2.",
    );
    process.exitCode =
      task === "cli" && args[0] === "start" ? await siteAlone(true) : 3;
  }
}
