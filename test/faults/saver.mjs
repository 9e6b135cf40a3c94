// A process that saves in a loop: `rounds` new keys into each file, or with no rounds, one key for ever.
import { saveLayer } from "pi-layers/engine";
import * as z from "zod/mini";

const { files, name, rounds } = JSON.parse(process.argv[2]);
const schema = z.record(z.string(), z.unknown());

for (let round = 0; round < (rounds ?? Infinity); round++) {
	const file = files[round % files.length];
	const saved = await saveLayer({
		schema,
		file,
		edits: [{ path: [rounds ? `${name}-${round}` : name], value: round }],
	});
	if (!saved.ok) throw new Error(saved.problem.message);
	if (round === 0) console.log("saving");
}
