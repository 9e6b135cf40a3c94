import { splitNames } from "../core/text.ts";
import { type Effect, hasComputedText } from "./effect.ts";

const WRITE_EFFECT: Effect = { verdict: "write", description: "runs a statement that writes" };
const UNKNOWN_EFFECT: Effect = { verdict: "unknown", description: "runs a statement that the guard cannot judge" };

const WRITE_STATEMENT =
	/^(?:insert|update|delete|replace|merge|create|drop|alter|truncate|grant|revoke|vacuum|reindex|\.(?:import|restore|backup|save|output|once|clone))\b|^pragma [\w.]+ ?=|^\\?copy\b(?!.*\bto stdout)|^with\b.*\b(?:insert|update|delete)\s|\binto\s+(?:outfile|dumpfile)\b/s;
const QUERY = /^(?:select|with|show|describe|desc|explain|values|table|use|summarize)\b/;
const WRITE_KEYWORD = /\b(?:insert|update|delete|merge|create|drop|into|execute|refresh)\b|\\/;
const CLIENT_COMMAND =
	/^(?:\.(?:tables|schema|fullschema|indexes|indices|databases|dbinfo|dump|headers?|mode|width|quit|exit)\b|\\(?:d[a-zA-Z]{0,3}\+?|l\+?|x|q|conninfo|timing)(?=\s|$))[^\\`|;]*$/;
const PRAGMA =
	/^pragma\s+(?:(?:table_x?info|index_list|index_info|foreign_key_list)\s*\([^()]*\)|table_list|database_list|integrity_check|quick_check|foreign_key_check|user_version|journal_mode|foreign_keys|page_count|page_size)$/;

/** A query can call a function that writes, so each name before a parenthesis must be listed here. */
const SAFE_CALL_NAMES = `select from where and or not in exists as on join using over filter values any all by when then else
	having union explain count sum avg min max round abs length lower upper trim substr substring replace concat coalesce
	ifnull nullif cast date time datetime strftime date_trunc extract to_char now version typeof distinct group_concat
	string_agg array_agg json_extract row_number rank current_database pg_size_pretty pg_database_size pg_relation_size
	pg_total_relation_size read_csv read_csv_auto read_parquet read_json_auto`;

function checkStatement(statement: string): Effect | undefined {
	if (WRITE_STATEMENT.test(statement)) return WRITE_EFFECT;
	if (statement === "" || CLIENT_COMMAND.test(statement) || PRAGMA.test(statement)) return undefined;
	const query = statement.replace(/^show create\b/, "show").replace(/\\g$/, "");
	if (!QUERY.test(query) || WRITE_KEYWORD.test(query) || /"\s*\(/.test(query)) return UNKNOWN_EFFECT;
	const calls = query.match(/\b\w+(?=\s*\()/g) ?? [];
	return calls.every((name) => splitNames(SAFE_CALL_NAMES).includes(name)) ? undefined : UNKNOWN_EFFECT;
}

export function checkSql(source: string): Effect | undefined {
	const code = source.toLowerCase().replace(/'[^'\\]*'|"[^"\\]*"|`\w+`|-- .*/g, (text) => (text[0] === "-" ? "" : '"'));
	// Escapes, comments and other quotes differ between databases, so text with them is unknown.
	let effect = /['#$`]|\/\*|--/.test(code) || hasComputedText(code) ? UNKNOWN_EFFECT : undefined;
	for (const statement of code.split(/;|\n(?=\s*[.\\])|(?<=^[.\\].{0,200})\n/m)) {
		const statementEffect = checkStatement(statement.trim());
		if (statementEffect === WRITE_EFFECT) return statementEffect;
		effect ??= statementEffect;
	}
	return effect;
}
