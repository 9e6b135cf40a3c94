// The time and the kept memory of one load, with every diagnostic and source worked out.
import { loadSettings } from "pi-layers";

const options = JSON.parse(process.argv[2]);
globalThis.gc();
const [heap, start] = [process.memoryUsage().heapUsed, performance.now()];
const loaded = loadSettings(options);
const sources = Object.keys(loaded.sources).length;
const ms = performance.now() - start;
globalThis.gc();
console.log(JSON.stringify({ ms, mb: (process.memoryUsage().heapUsed - heap) / 2 ** 20, sources }));
