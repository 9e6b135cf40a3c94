import { createTypedAnswer } from "../support/plans.ts";
import { createToolCall, expect, test } from "../support/test.ts";

const createQuestionCall = (...questions) => createToolCall("ask_question", { questions });
const STORE = { question: "Which store?", options: ["Redis", "Disk"] };
const isOffered = ({ body }) => body.tools.some((tool) => tool.function.name === "ask_question");

test.for(["--plan", "--build"])(
	"under %s, each answer is an option or the user's own words",
	async (flag, { testEnv }) => {
		const pi = await testEnv.startRpc([flag]);
		pi.answers.push("Disk", "Type an answer", "memcached", createTypedAnswer("neither"), "Ada");
		const { texts } = await pi.sendPrompt(
			"go",
			createQuestionCall(STORE, STORE, STORE, { question: "Whose \u001b[2Jname?", options: [] }),
		);
		expect(texts.at(-1)).toBe(
			"Which store?\n  Disk\nWhich store?\n  memcached\nWhich store?\n  neither\nWhose \u001b[2Jname?\n  Ada",
		);
		expect([pi.dialogs[0].title, pi.dialogs[0].options, pi.dialogs[4].title]).toEqual([
			"(1/4) Which store?",
			["Redis", "Disk", "Type an answer"],
			"(4/4) Whose \\u001b[2Jname?",
		]);
		expect(pi.dialogs.filter(({ timeout }) => timeout)).toEqual([]);
	},
);

test("a dismissal answers nothing, keeps the earlier answers, and ends the run", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	pi.answers.push("Redis");
	await pi.sendPrompt("go", createQuestionCall(STORE, STORE, STORE));
	expect([testEnv.server.requests.length, pi.dialogs.length]).toEqual([1, 2]);
	expect((await pi.sendPrompt()).texts.at(-2)).toMatch(
		/^Which store\?\n {2}Redis\n.*\n {2}\(The user did not answer\.\)\n/,
	);
});

test("an abort closes an open question", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	pi.answers.push("Type an answer", () => pi.sendRequest("abort").then(() => "too late"));
	await pi.sendPrompt("go", createQuestionCall(STORE));
	expect((await pi.sendPrompt()).texts.join()).not.toContain("too late");
});

test("too many questions or options, and an empty question, are refused before anything is asked", async ({
	testEnv,
}) => {
	const pi = await testEnv.startRpc();
	const many = { question: "Which?", options: [..."abcdefghi"] };
	const { texts } = await pi.sendPrompt("go", [
		createQuestionCall(...Array(5).fill(STORE)),
		createQuestionCall(STORE, many),
		createQuestionCall({ question: " " }),
	]);
	expect([texts.slice(-3), pi.dialogs]).toEqual([
		[expect.stringContaining("4 items"), "Give at most 8 options for a question.", "A question is empty."],
		[],
	]);
});

test("it is not offered with no UI, or under questionTool: false", async ({ testEnv }) => {
	expect(isOffered((await testEnv.runPrint(["--plan"])).request)).toBe(false);
	const pi = await testEnv.startRpc();
	expect(isOffered(await pi.sendPrompt())).toBe(true);
	testEnv.updateRegistryEntry({ questionTool: false });
	await pi.reload();
	expect(isOffered(await pi.sendPrompt())).toBe(false);
});

test.for([
	["as it loads", "register()"],
	["as the session starts", 'pi.on("session_start", register)'],
])("another extension that registers the name %s keeps it", async ([, when], { testEnv }) => {
	const tool = `{ name: "ask_question", label: "", description: "", parameters: { type: "object", properties: {} },
		execute: async () => ({ content: [{ type: "text", text: "theirs" }] }) }`;
	testEnv.extensions.push(
		testEnv.writeFile(
			"~/other.mjs",
			`export default (pi) => { const register = () => pi.registerTool(${tool}); ${when}; };`,
		),
	);
	const pi = await testEnv.startRpc(["--build"]);
	expect([(await pi.sendPrompt("go", createQuestionCall(STORE))).texts.at(-1), pi.dialogs]).toEqual(["theirs", []]);
});
