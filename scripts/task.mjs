// The npm scripts that are not part of the `ringside` command.
import { launch } from "./launch.mjs";

launch(process.argv[2], process.argv.slice(3));
