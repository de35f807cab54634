// Runs one of the checks in checks/ on a file: drive.js FILE AREA/CHECK [ARGUMENT...]
import { withPage } from "./open.js";

const [file, name, ...args] = process.argv.slice(2);
const [area, check] = name.split("/");
const checks = await import(`./checks/${area}.js`);

await withPage(file, {}, (page) => checks[check](page, ...args));
