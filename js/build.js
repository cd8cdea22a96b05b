/** Builds the committed bundle or, with --check, fails if it is out of date. */

import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { build } from "esbuild";

const HERE = import.meta.dirname;
const STATIC = path.join(HERE, "../maa_notebook/ui/static");
const MAX_SCRIPT_BYTES = 180_000;

async function licenceNotice(folder) {
  const read = (file) => readFile(path.join(HERE, folder, file), "utf8");
  const { name, version } = JSON.parse(await read("package.json"));
  const licence = (await readdir(path.join(HERE, folder))).find((file) => /^licen[cs]e/i.test(file));
  return `===== ${name} ${version} =====\n\n${(await read(licence)).trim()}\n`;
}

/** Returns the text of each file of the bundle, by name. */
async function bundle() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: HERE,
    entryPoints: [
      { in: "src/widget.ts", out: "widget" },
      { in: "src/styles/index.css", out: "widget" },
    ],
    outdir: STATIC,
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome111", "firefox121", "safari16.4"],
    legalComments: "none",
    banner: { js: "/* Built from js/. LICENSES.txt has the notices of the bundled packages. */" },
    metafile: true,
    write: false,
  });
  const packages = Object.keys(metafile.inputs).flatMap(
    (input) => input.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
  );
  const notices = await Promise.all([...new Set(packages)].sort().map(licenceNotice));
  return {
    ...Object.fromEntries(outputFiles.map((file) => [path.basename(file.path), file.text])),
    "LICENSES.txt": notices.join("\n"),
  };
}

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

const files = await bundle();
const scriptBytes = Buffer.byteLength(files["widget.js"]);
console.log(`widget.js is ${scriptBytes} bytes.`);
if (scriptBytes > MAX_SCRIPT_BYTES) fail(`The limit is ${MAX_SCRIPT_BYTES}.`);

for (const [name, text] of Object.entries(files)) {
  const file = path.join(STATIC, name);
  if (process.argv.includes("--check")) {
    const committed = await readFile(file, "utf8").catch(() => "");
    // Git may have checked the file out with Windows line ends.
    if (committed.replaceAll("\r\n", "\n") !== text) fail(`${name} is stale: run \`npm run build\` in js/.`);
  } else {
    await mkdir(STATIC, { recursive: true });
    await writeFile(file, text);
  }
}
