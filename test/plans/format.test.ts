import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { describe, expect, test } from "vitest";
import {
	editDocument,
	findConflictMarker,
	markStepDone,
	parseDocument,
	parseSteps,
	stripCheckboxes,
} from "../../src/plan/index.ts";
import { parseBlocks } from "../../src/plan/markdown.ts";

const SEEDED = { seed: 13, numRuns: 200 };
const listEncodings = (text) => [text, `\ufeff${text.replaceAll("\n", "\r\n")}`];
const getStepTexts = (text) =>
	parseSteps(text)
		.map((step) => step.text)
		.join("|");

describe("steps", () => {
	test.for([
		["a numbered list", "Goal.\n\n1. a\n2) b\n\n10. c", "a|b|c"],
		["a task list among bullets", "- note\n- [ ] a\n* [X] b", "a|b"],
		["nested lists", "1. a\n   1. x\n   - [ ] y\n2. b\n  1. z\n\t2. w\n- note\n  1. v", "a|b"],
		["code", "```\n1. x\n~~~\n2. y\n```\n\n    3. z\n\n1. a\n   ````sh\n   2. w\n   ```\n   ````\n2. b", "a|b"],
		["an unclosed fence in an item", "1. a\n   ```sh\n   make\n2. b\n3. c", "a|b|c"],
		["a comment", "<!--\n1. x\n-->\n1. a", "a"],
		["a wrapped year", "It broke in\n2024. So:\n1. a", "a"],
		["an indented list", "  1. a\n     more\n  2. b", "a|b"],
		["no list", "Do it.\n\n- a\n> 1. b\n\n1.5 times", ""],
		["unnamed phases", "### One\n1. a\n\n**Two**\n\n2. b\n### Three\n1. c", "a|b|c"],
		["a Steps heading", "## Choices\n1. x\n## Steps\n### One\n1. a\n### Two\n1. b\n## Checks\n- [ ] y", "a|b"],
		["an underlined heading", "Ideas\n-----\n1. x\n\nSteps\n-----\n1. a", "a"],
		["bullets under Steps", "## Idea\n- x\n## 🛠 Implementation steps\n- a\n  - y\n- b", "a|b"],
		["bullets under Plan", "# Cache it\n## Plan\n- a\n- b\n## Notes\n1. x", "a|b"],
		["numbered headings", "# T\n### 1. a\n1. x\n### 2. Tests\n- y\n## Verification\n1. z", "a|Tests"],
		["numbered headings under Steps", "## Steps\n### 1. Files\n### 2. b\n1. x\n## Check\n1. z", "Files|b"],
		["numbered headings with one check", "### 1. a\n### 2. b\n\nThen check:\n\n1. x", "a|b"],
		["Step headings", "## Step 1: a\n- [ ] x\n## Step 2: b\n**Steps:**\n1. y\n## Checklist\n- [ ] z", "a|b"],
		["plain headings under Steps", "## Steps\n### a\n- x\n### b\nText.", "a|b"],
		["bold steps", "**Step 1: a**\n- x\n\n**Step 2: b**\nText.", "**a**|**b**"],
		["a numbered outline", "## 1. Goal\n1. x\n## 2. Approach\n1. a\n2. b\n## 3. Risks\n1. y", "a|b"],
		[
			"task lists under phases",
			"## Phase 1: A\n- [ ] a\n### Success criteria\n- [ ] x\n## Phase 2\n**Tasks:**\n- [x] b\n\n**Checks:**\n- [ ] y",
			"a|b",
		],
		["task lists under numbered headings", "## 1. Setup\n- [ ] 1.1 a\n## 2. Core\n- [ ] 2.1 b", "1.1 a|2.1 b"],
		["phases with no list", "## Phase 1: a\nText.\n## Phase 2: b\n- x", "Phase 1: a|Phase 2: b"],
		["numbered risks and questions", "1. a\n2. b\n## Risks and mitigations\n1. x\n## Open questions\n1. y", "a|b"],
		["risks under a label", "Risks:\n1. x\n\nThen do this.\n\n1. a\n\n**Verification**\n1. y", "a"],
		["files under a label", "Files:\n- x\n\n1. a", "a"],
		["only risks", "# T\nDo it.\n## Risks\n1. x", ""],
		["numbers that run through sections", "## Database changes\n1. a\n## API\n2. b\n## Testing\n3. c", "a|b|c"],
		["a title that names something else", "# Risk dashboard\n1. a\n## Add validation\n1. b", "a|b"],
		["steps to reproduce", "## Steps to reproduce\n1. x\n## Fix\n1. a", "a"],
		["steps inside a wider section", "## Implementation\n### Step 1: a\n### Step 2: b\n## Checklist\n- [ ] x", "a|b"],
		["a rollout plan", "<!-- c -->\n# Phase 2: T\n## Changes\n1. a\n## Rollout plan\n1. x", "a"],
		["German", "## Annahmen\n1. x\n## Umsetzungsschritte\n1. a\n## Sonstiges\n1. y", "a"],
		["French", "## Choix\n1. x\n## Étapes\n1. a", "a"],
		["Chinese", "## 方案\n1. x\n## 实施步骤\n1. a\n## 风险\n1. y", "a"],
		["Russian", "## Шаг 1: a\n1. x\n## Шаг 2: b", "Шаг 1: a|Шаг 2: b"],
	])("in %s", ([, plan, expected]) => {
		for (const encodedPlan of listEncodings(plan)) {
			let content = encodedPlan;
			const { length: stepCount } = parseSteps(parseDocument(content).text);
			for (let index = 0; index <= stepCount; index++) {
				const { text } = parseDocument(content);
				const steps = parseSteps(text);
				expect([getStepTexts(text), stripCheckboxes(text)]).toEqual([expected, stripCheckboxes(plan)]);
				expect(steps.slice(0, index).every(({ isDone }) => isDone)).toBe(true);
				if (steps[index])
					content = editDocument(content, { status: "approved" }, (body) => markStepDone(body, steps[index]));
			}
		}
	});

	test("are found in blocks that do not depend on the parser's windows", async () => {
		const block = fc.constantFrom(
			"Text.",
			"",
			"## Part",
			"1. a\n2. b",
			"1. a\n   - x\n\n     1. y",
			"- [ ] c",
			"```",
			"   ```",
			"> 1. h",
			"---",
			"<!--",
			"-->",
			"x\n".repeat(70),
		);
		const property = fc.property(fc.array(block, { minLength: 30, maxLength: 60 }), (blocks) => {
			const text = blocks.join("\n");
			const nodes = fromMarkdown(text).children.flatMap((node) => (node.type === "list" ? node.children : node));
			expect(parseBlocks(text.split("\n")).map(({ type, lineIndex }) => [type, lineIndex + 1])).toEqual(
				nodes.map(({ type, position }) => [type, position.start.line]),
			);
		});
		await fc.assert(property, { ...SEEDED, numRuns: 30 });
	});
});

describe("front matter", () => {
	test.for([
		["whole", "---\ntitle: T\nstatus: Approved # by me\n---\n\nText", "T", "approved", "Text"],
		["quoted, with other keys", "---\ntags:\n  - a\n\ntitle: 'It''s'\n---\nText", "It's", "draft", "Text"],
		["folded", "---\ntitle: >-\n  A long\n  title\nstatus: done\n---\nText", "A long title", "done", "Text"],
		["commented", "---\n# Mine\ntitle: T\n\n# Ours\nstatus: done\n\n---\nText", "T", "done", "Text"],
		[
			"with a literal block",
			"---\nnotes: |\n  a\n\n  status: x\n  ---\nstatus: done\n---\nText",
			undefined,
			"done",
			"Text",
		],
		["with an empty value", "---\nstatus:\ntitle: T\n---\nText", "T", "draft", "Text"],
		["another tool's", "---\nTitle: T\nstatus: ✅ Complete\n...\nText", "T", "done", "Text"],
		["cancelled", "---\nstatus: cancelled\n---\nText", undefined, "abandoned", "Text"],
		["not YAML", "---\ntitle: a: [b\n???\nstatus: soon\n---\nText", "a: [b", "draft", "Text"],
		[
			"without its end",
			"---\ntitle: T\nowner: me\nstatus: done\n\nText\n\n---\nMore",
			"T",
			"done",
			"Text\n\n---\nMore",
		],
		["without its start", "title: T\nstatus: done\n---\nText", "T", "done", "Text"],
		["missing", "# T\n\nText", undefined, "draft", "# T\n\nText"],
		["a thematic break", "---\nText\n---\nMore", undefined, "draft", "---\nText\n---\nMore"],
	])("that is %s", ([, cleanContent, title, status, text]) => {
		for (const content of listEncodings(cleanContent)) {
			const document = parseDocument(content);
			expect([document.fields.title, document.status, document.text]).toEqual([title, status, text]);
			const editedContent = editDocument(content, { status: "approved" });
			const editedDocument = parseDocument(editedContent);
			expect([editedDocument.fields.title, editedDocument.status, editedDocument.text]).toEqual([
				title,
				"approved",
				text,
			]);
			const otherLines = cleanContent.split("\n").filter((line) => !line.startsWith("status"));
			expect(otherLines.filter((line) => !editedContent.includes(line))).toEqual([]);
		}
	});

	test("changes only the values that are set", () => {
		const createContent = (title, status) =>
			`---\n# c\ntitle:   ${title}\n\nstatus: ${status} # mine\nx: [ 1,2 ]\n---\nText`;
		expect(editDocument(createContent("|\n  Old", "draft"), { title: "New", status: "done" })).toBe(
			createContent("New", "done"),
		);
	});

	test("round-trips any title, through another YAML parser too, and any text", async () => {
		const unit = fc.constantFrom(..."ab1 :#'\",~/\\-[{&*!|>%@`$東", "true", "2026-01-01", "---");
		const titles = fc.string({ unit, minLength: 1 }).filter((title) => title.trim() === title);
		const texts = fc
			.array(fc.constantFrom("---", "title: x", "", "Text", "status: done"))
			.map((lines) => lines.join("\n").trim());
		const property = fc.property(titles, texts, (title, text) => {
			const content = editDocument("", { title, status: "draft" }, () => `${text}\n`);
			expect(parseDocument(content)).toMatchObject({ fields: { title }, status: "draft", text });
			expect(parseFrontmatter(content).frontmatter.title).toBe(title);
		});
		await fc.assert(property, SEEDED);
	});
});

test("conflict markers are found, except as an example in a code block", () => {
	const conflict = "<<<<<<< HEAD\n2. a\n=======\n2. b\n>>>>>>> main\n";
	expect([`1. x\n${conflict}`, `\`\`\`\n${conflict}\`\`\``].map(findConflictMarker)).toEqual([2, undefined]);
});
