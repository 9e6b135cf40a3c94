import { existsSync, renameSync, rmSync } from "node:fs";
import * as fc from "fast-check";
import { parseDocument, parseSteps } from "../../src/plan/index.ts";
import { createStepCall, createSubmitCall, listPlanFiles } from "../support/plans.ts";
import { expect, test } from "../support/test.ts";

const ACTIONS = [
	"create",
	"revise",
	"revise",
	"revise stale",
	"insert",
	"insert",
	"remove",
	"mark",
	"move",
	"retitle",
	"open",
];

function readPlans(testEnv) {
	if (!existsSync(testEnv.resolvePath("agent/plans"))) return [];
	return listPlanFiles(testEnv).map((name) => {
		const file = testEnv.resolvePath(`agent/plans/${name}`);
		const { fields, text } = parseDocument(testEnv.readFile(file));
		return { file, id: fields.id, title: fields.title, steps: parseSteps(text) };
	});
}

const formatSteps = (texts) => texts.map((text, index) => `${index + 1}. ${text}`).join("\n");

/** Plays actions on two sessions, and records what each plan must and must not hold. */
class PlanSimulation {
	/** By plan id: the user's steps, the steps that the user removed, and the marked steps. */
	expectations = new Map();
	counter = 0;

	constructor(testEnv, sessions) {
		this.testEnv = testEnv;
		this.sessions = sessions.map((pi) => ({ pi }));
	}

	async submit(session, texts, title) {
		const call = createSubmitCall(formatSteps(texts), title);
		// The second call answers a conflict.
		await session.pi.sendPrompt("/plan go on", call, call);
		this.testEnv.server.script.length = 0;
		const [, name] = /Saved in .*\/(.+\.md)/.exec(session.pi.notices.at(-1).text);
		session.id = readPlans(this.testEnv).find(({ file }) => file.endsWith(`/${name}`)).id;
		session.submittedTexts = texts;
		this.expectations.getOrInsert(session.id, { added: new Set(), removed: new Set(), done: new Set() });
	}

	async play({ action, sessionIndex, position }) {
		const { testEnv } = this;
		const session = this.sessions[sessionIndex];
		const label = `item ${++this.counter}`;
		const plans = readPlans(testEnv);
		const plan =
			action === "open" || !session.id ? plans[position % plans.length] : plans.find(({ id }) => id === session.id);
		if (action === "create" || !plan)
			return this.submit(
				session,
				["a", "b", "c", "d"].map((text) => `${text} ${label}`),
				`Plan ${label}`,
			);
		if (plan.id !== session.id) await session.pi.runCommand(`/plan open ${plan.file}`);
		session.id = plan.id;
		const { added, removed, done } = this.expectations.get(plan.id);
		const index = position % plan.steps.length;
		const step = plan.steps[index];
		const texts = plan.steps.map(({ text }) => text);
		const editFile = (replace) =>
			testEnv.writeFile(plan.file, testEnv.readFile(plan.file).replace(new RegExp(`^.* ${step.text}\n`, "m"), replace));
		if (action === "revise")
			await this.submit(session, texts.toSpliced(index, position % 2, `agent ${label}`), plan.title);
		if (action === "revise stale")
			await this.submit(session, [...(session.submittedTexts ?? texts), `agent ${label}`], plan.title);
		if (action === "insert") added.add(`user ${label}`) && editFile(`$&9. user ${label}\n`);
		if (action === "remove" && texts.length > 1) removed.add(step.text) && editFile("");
		if (action === "move") renameSync(plan.file, testEnv.resolvePath(`agent/plans/moved-${this.counter}.md`));
		if (action === "retitle") await session.pi.runCommand(`/plan title Renamed ${label}`);
		if (action === "mark")
			done.add(step.text) && (await session.pi.sendPrompt("/build go on", createStepCall(index + 1)));
	}

	assertInvariants() {
		const plans = readPlans(this.testEnv);
		expect(plans.map(({ id }) => id).sort()).toEqual([...this.expectations.keys()].sort());
		for (const { id, steps } of plans) {
			const { added, removed, done } = this.expectations.get(id);
			const texts = new Set(steps.map(({ text }) => text));
			expect([added.difference(removed).difference(texts), removed.intersection(texts)]).toEqual([
				new Set(),
				new Set(),
			]);
			// A step that a revision dropped loses its mark.
			for (const text of done.difference(texts)) done.delete(text);
			expect(steps.filter(({ text, isDone }) => done.has(text) && !isDone)).toEqual([]);
		}
	}
}

test("random submissions, edits, marks and renames in two sessions lose no plan and no line of the user's", async ({
	testEnv,
}) => {
	const sessions = [await testEnv.startRpc(), await testEnv.startRpc()];
	const action = fc.record({ action: fc.constantFrom(...ACTIONS), sessionIndex: fc.nat(1), position: fc.nat(99) });
	const property = fc.asyncProperty(fc.array(action, { minLength: 15, maxLength: 25 }), async (actions) => {
		rmSync(testEnv.resolvePath("agent/plans"), { recursive: true, force: true });
		for (const pi of sessions) await pi.sendRequest("new_session");
		const simulation = new PlanSimulation(testEnv, sessions);
		for (const nextAction of actions) {
			await simulation.play(nextAction);
			simulation.assertInvariants();
		}
	});
	await fc.assert(property, { seed: 20, numRuns: process.env.PI_LAYERS_RUNS ? 100 : 6, endOnFailure: true });
});
