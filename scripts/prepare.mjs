// Lets `npm install --global` from a git URL leave a working package.
//
// Because there is a `build` script, npm first runs `npm install` in its temporary clone. That one
// inherits --global, so it puts a link to the clone where the package belongs. npm then unpacks
// through the link and deletes the clone. This puts back the empty folder that npm expects.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

const here = realpathSync(".");
const prefix = process.env.npm_config_global_prefix;

// A link to anything but npm's own clone was asked for, with `npm link` or `npm install -g .`.
if (
  prefix &&
  basename(here).startsWith("git-clone") &&
  here.includes("_cacache")
) {
  const place = join(
    prefix,
    process.platform === "win32" ? "" : "lib",
    "node_modules",
    "ringside",
  );
  if (existsSync(place) && realpathSync(place) === here) {
    unlinkSync(place);
    mkdirSync(place);
  }
}
