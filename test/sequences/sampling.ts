import * as fc from "fast-check";

const ACTION_COUNT = 25;

/** Returns an arbitrary that chooses among `entries`, each of which is `[weight, arbitrary]`. */
export const chooseByWeight = (entries) => fc.oneof(...entries.map(([weight, arbitrary]) => ({ weight, arbitrary })));

/** Returns seeded samples, each as `[index, setup, actions]`. */
export async function sampleSequences(setup, action) {
	const actions = fc.array(action, { minLength: ACTION_COUNT, maxLength: ACTION_COUNT });
	const sequences = await fc.sample(fc.tuple(setup, actions), {
		seed: Number(process.env.PI_LAYERS_SEED ?? 20270104),
		numRuns: Number(process.env.PI_LAYERS_SEQUENCES ?? 8),
		unbiased: true,
	});
	return sequences.map((sequence, index) => [index, ...sequence]);
}

/** Calls `playAction` with each of `actions`. A failure's message has `setup` and the actions up to it. */
export async function playActions(setup, actions, playAction) {
	for (const [index, action] of actions.entries()) {
		try {
			await playAction(action);
		} catch (cause) {
			const trace = JSON.stringify([setup, ...actions.slice(0, index + 1)], (_, value) => value ?? null);
			throw new Error(`${cause.message}\n${trace}`, { cause });
		}
	}
}
