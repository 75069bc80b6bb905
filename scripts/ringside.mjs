#!/usr/bin/env node
// The `ringside` command: sets up what the subcommand needs, then runs it.
import { launch } from "./launch.mjs";

launch("cli", process.argv.slice(2));
