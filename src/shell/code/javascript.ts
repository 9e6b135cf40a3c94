import { splitNames } from "../core/text.ts";
import { type Effect, UNKNOWN_EFFECT, WRITE_EFFECT } from "./effect.ts";

/*
 * Code is read-only if it loads only JSON and SAFE_MODULE, calls only SAFE_FUNCTIONS and its own functions, and has no
 * identifier or computed property that can write or run code.
 */

const SAFE_MODULE = /^(?:node:)?(?:fs|path|os|url|util|crypto)$/;

const SAFE_FUNCTIONS = `require log error warn info table dir parse stringify keys values entries fromEntries assign from isArray
	readFileSync readdirSync existsSync statSync lstatSync realpathSync isDirectory isFile join resolve relative basename dirname
	extname normalize cwd exit memoryUsage platform arch cpus homedir tmpdir hostname totalmem freemem map filter forEach reduce
	find findIndex some every sort reverse slice concat flat flatMap includes indexOf lastIndexOf push pop shift at split trim
	trimStart trimEnd replace replaceAll match matchAll test startsWith endsWith padStart padEnd repeat substring charAt
	charCodeAt toLowerCase toUpperCase toString toFixed toISOString toLocaleString getTime localeCompare has get set add now
	max min floor ceil round abs pow sqrt random inspect createHash update digest randomUUID randomBytes on setEncoding
	Date Set Map URL RegExp Array String Number Boolean BigInt Error parseInt parseFloat isNaN encodeURIComponent
	decodeURIComponent atob btoa if for while switch catch function return typeof of in`;

const UNSAFE_IDENTIFIER =
	/\b(?:eval|Function|constructor|prototype|__\w+__|import|global|globalThis|this|arguments|module|mainModule|binding|_linkedBinding|dlopen|getBuiltinModule|Reflect|Proxy|with|fetch|WebSocket|child_process|vm|worker_threads|cluster|net|https?|repl|Bun|Deno|kill|abort|execve|report|promises|setEngine|setPriority|getOwn\w+|getPrototypeOf|\w*[wW]rite\w*|(?:append|copy)File\w*|(?:rm|rmdir|unlink|mkdir|mkdtemp|rename|cp|open|link|symlink|[lf]?(?:chmod|chown|utimes|truncate))(?:Sync)?|flag)\b/;

const WRITE_CALL =
	/\b(?:writeFile|appendFile|copyFile|unlink|mkdir|rmdir|rename|symlink|chmod|truncate|rm|cp)(?:Sync\b|\s*\()|\b(?:createWriteStream|Bun\.write)\s*\(/;

const LITERAL =
	/\/\/.*|\/\*[\s\S]*?\*\/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[\s\S])*`|(?<=[(,=:!&|?]\s{0,8})\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/[a-z]*/g;

/** Replaces each literal in `code`: `"m"` for a safe module's name, `"j"` for a JSON path, and otherwise `""`. */
function maskLiterals(code: string): string {
	return code.replace(LITERAL, (literal) => {
		if (/^\/[/*]/.test(literal)) return " ";
		if (literal[0] !== "`" || !literal.includes("${")) {
			const text = literal.slice(1, -1);
			return SAFE_MODULE.test(text) ? '"m"' : text.endsWith(".json") ? '"j"' : '""';
		}
		let fields = "";
		const rest = literal.replace(/\$\{([^{}]*)\}/g, (_, field: string) => {
			fields += `,${maskLiterals(field)}`;
			return "";
		});
		return `(""${fields}${rest.includes("${") ? "\\" : ""})`;
	});
}

/** Returns true if `code` uses a module other than before a dot, which allows access by a computed name. */
function hasEscapingModule(code: string): boolean {
	const moduleVariables = ["fs", "process", "os", "crypto", "util"];
	const rest = code.replace(
		/\b(?:const|let|var)\s+(\w+|\{[\w\s,]*\})\s*=\s*require\("m"\)|,\s*(\w+)\s*=\s*require\("m"\)/g,
		(_, first, later) => {
			moduleVariables.push(first ?? later);
			return "";
		},
	);
	return (
		/require\("m"\)(?!\.\w)/.test(rest) ||
		rest.match(/(?<![.\w])\w+\b(?!\.\w)/g)?.some((name) => moduleVariables.includes(name)) === true
	);
}

const LOCAL_FUNCTION = /(?<=\bfunction\s{1,4})\w+|\w+(?=\s*=\s*(?:\([\w\s,]*\)|\w+)\s*=>)/g;

export function checkJavaScript(source: string): Effect | undefined {
	const code = maskLiterals(source).replace(/\bprocess\.std(?:out|err)\.write\(/g, "log(");
	if (WRITE_CALL.test(code)) return WRITE_EFFECT;
	const isMaskIncomplete = /['`\\]|[^\s -~\uFDD0]/.test(code) || code.replace(/"[mj]?"/g, "").includes('"');
	if (
		isMaskIncomplete ||
		UNSAFE_IDENTIFIER.test(code) ||
		/\brequire\b(?!\("[mj]"\)|\.resolve\()/.test(code) ||
		hasEscapingModule(code)
	) {
		return UNKNOWN_EFFECT;
	}
	// A computed property can be any function: `x[name](…)`, or `x[a][b]` to access a constructor.
	if (
		/[\])]\s*(?:\?\.)?\(|\?\.\(|\][\s)]*\[\D|\]\s*:|[\])\w]\s*"[mj]?"/.test(
			code.replace(/\b(?:in|of|return|case|typeof)\b/g, ";"),
		)
	)
		return UNKNOWN_EFFECT;
	let localFunctions: readonly string[] | undefined;
	for (const match of code.matchAll(/(?<![\w$])([\w$]+)\s*\(/g)) {
		const name = match[1] as string;
		if (splitNames(SAFE_FUNCTIONS).includes(name)) continue;
		localFunctions ??= code.match(LOCAL_FUNCTION) ?? [];
		if (!localFunctions.includes(name)) return UNKNOWN_EFFECT;
	}
	return undefined;
}
