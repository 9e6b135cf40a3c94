/**
 * What a heading says of its section:
 * - `steps`, `plan` and `work` name the list of steps, in descending order of certainty;
 * - `step`, `task`, `phase` and `numbered` are one of a sequence, as in "Step 2", "Task 2", "Phase 2" and "2.";
 * - `other` names something that is not work to do, such as risks or checks.
 */
export type HeadingKind = "steps" | "plan" | "work" | "step" | "task" | "phase" | "numbered" | "other" | "unknown";

/** Joins `words`, which are patterns separated by white space, into one alternation. */
const createAlternation = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

const STEPS = createAlternation(`
	steps tasks task.list task.breakdown to.?dos? to.?do.list work.items action.items
	\\p{L}*schritte aufgaben étapes tâches pasos tareas passos etapas tarefas passi passaggi stappen taken steg trin vaiheet
	kroki kroky zadania lépések pași adımlar langkah(?:.langkah)? các.bước βήματα шаги задачи этапы кроки الخطوات שלבים चरण
	\\p{L}{0,4}(?:步骤|步驟|任务|手順|ステップ|タスク) 단계 작업`);
const PLAN = createAlternation("plan checklist vorgehen план \\p{L}{0,4}(?:计划|計画) 계획");
const WORK = createAlternation(`
	implementation execution approach changes phases milestones work solution
	umsetzung implémentation mise.en.œuvre implementación implementação реализация 实现 実装 구현`);
const OTHER = createAlternation(`
	risks? mitigations? concerns caveats pitfalls limitations trade.?offs considerations edge.cases
	verification verify validation checks? testing test.plan test.cases acceptance criteria definition.of.done done.when qa
	questions assumptions decisions choices alternatives options? goals? objectives? requirements constraints scope
	context background overview summary problems? motivation findings causes? current.state current.behaviou?r why benefits
	notes? references files prerequisites dependencies rollback future follow.?ups? reproduce reproduction contents
	risiken \\p{L}*prüfung(?:en)? fragen annahmen ziele? entscheidungen hinweise
	risques vérifications? hypothèses objectifs? contexte décisions
	riesgos verificación comprobaciones preguntas objetivos? contexto decisiones riscos verificação decisões
	rischi verifica obiettivo risico.?s risker risici riskit ryzyka rizika kockázatok riscuri riskler risiko rủi.ro κίνδυνοι
	риски проверк[аи] вопросы цел[ьи] ризики المخاطر סיכונים जोखिम
	\\p{L}{0,4}(?:风险|風險|验证|驗證|验收|目标|背景|リスク|検証|確認|目的|注意)\\p{L}{0,4} 위험 리스크 검증 목표`);
const STEP = createAlternation("step schritt étape paso passo stap steg krok шаг крок 步骤 步驟 手順 ステップ 단계");
const TASK = createAlternation("task aufgabe tâche tarea tarefa задача 任务 タスク");

const createPattern = (source: string): RegExp => new RegExp(source, "iu");

/** The first match decides. A name that starts with a verb, such as "Add validation", is work. */
const NAME_PATTERNS: [HeadingKind, RegExp][] = [
	["unknown", /^(?:add|update|write|fix|remove|create|implement|move|rename|replace|refactor|extract) /i],
	["other", createPattern(`^${OTHER}(?: \\S+){0,3}$|^(?:\\S+ ){1,3}${OTHER}$`)],
	["other", /^(?:rollout|deployment|release|review|monitoring|test) (?:plan|checklist|strategy)$/i],
	["work", /^next steps$/i],
	["steps", createPattern(`^(?:\\S+ ){0,2}${STEPS}$|^${STEPS}(?: \\S+){1,4}$`)],
	["plan", createPattern(`^(?:\\S+ ){0,3}${PLAN}$|^${PLAN} \\S+ \\S+$`)],
	["work", createPattern(`^(?:\\S+ )?${WORK}(?: \\S+)?$`)],
];

const SEQUENCE_PATTERNS: [HeadingKind, RegExp][] = [
	["step", createPattern(`^${STEP} ?#?\\d|^第.{1,3}步|^\\d+ ?단계`)],
	["task", createPattern(`^${TASK} ?#?\\d`)],
	["other", createPattern(`^(?:${OTHER}|question|decision|alternative|issue|test|example) #?\\d`)],
	["phase", /^(?:phase|stage|milestone|part) (?:\d|[a-z]\b|[ivx]+\b)|^\p{L}+ ?\d+(?:\.\d+)* ?(?:[:：.–—-](?!\d)|$)/iu],
	["numbered", /^\d{1,4}(?:\.\d+)*(?:[.):、]|\s)/],
];

const MAX_HEADING_LENGTH = 200;

function findKind(patterns: readonly [HeadingKind, RegExp][], text: string): HeadingKind | undefined {
	return patterns.find(([, pattern]) => pattern.test(text))?.[0];
}

/** Classifies `heading`. `nameKind` ignores any number, so it tells "2. Risks" from "2. Add a retry". */
export function classifyHeading(heading: string): { kind: HeadingKind; nameKind: HeadingKind } {
	const text = heading
		.slice(0, MAX_HEADING_LENGTH)
		.normalize()
		.replace(/[*_`]/g, "")
		.replace(/^[^\p{L}\p{N}]+/u, "")
		.trim();
	const words = text.replace(/\(.*|(?<=\p{L})[:：].*/u, "").match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
	const nameKind = findKind(NAME_PATTERNS, words.join(" ")) ?? "unknown";
	return { kind: findKind(SEQUENCE_PATTERNS, text) ?? nameKind, nameKind };
}
