import { writeFileSync } from "node:fs";
import { generateFiles } from "./files.ts";

for (const [file, text] of generateFiles()) writeFileSync(file, text);
