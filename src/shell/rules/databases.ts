import { classifyCode } from "../code/effect.ts";
import { checkSql } from "../code/sql.ts";
import type { Call } from "../core/call.ts";
import { createOptionRule, type RuleTable } from "../core/rule.ts";
import { splitNames } from "../core/text.ts";

const CHANGES = "changes a database";

function classifyStatements(call: Call, statements: readonly string[]): void {
	if (statements.length === 0 && call.stdin === undefined)
		call.reportUnknown("runs statements that the guard cannot see");
	for (const text of statements) classifyCode(call, text, checkSql);
	if (call.stdin !== undefined) classifyCode(call, call.stdin, checkSql);
}

const sqliteRule = createOptionRule({
	singleDash: true,
	values: "-cmd -c -s -separator -nullvalue -newline",
	flags:
		"-header -headers -noheader -column -csv -json -line -list -table -box -markdown -readonly -batch -bail -version",
	readOnlyOptions: "-version",
	fallback(call, options) {
		const statements = [...options.operands.slice(1), ...options.getValues("-c -s")];
		for (const text of options.getValues("-cmd")) classifyCode(call, text, checkSql);
		classifyStatements(call, statements);
		const [database = ":memory:"] = options.operands;
		const createsNothing = options.has("-readonly") || /^:memory:$|^file:.*[?&]mode=ro\b/.test(database);
		if (!createsNothing) call.reportUnknown("creates its database if it is missing, unless it is given `-readonly`");
	},
});

const psqlRule = createOptionRule({
	values: "-c --command -f --file -d --dbname -h --host -p --port -U --username -v --set -F -P -R",
	allowsAbbreviations: true,
	outputs: "-o --output -L --log-file",
	runs: "-f --file -v --set --variable",
	readOnlyOptions: "-l --list -V",
	fallback: (call, options) => classifyStatements(call, options.getValues("-c --command")),
});

const mysqlRule = createOptionRule({
	values: "-e --execute -h --host -u --user -P --port -D --database -S --socket",
	attached: "-p",
	outputs: "--tee",
	runs: "--pager --init-command",
	fallback: (call, options) => classifyStatements(call, options.getValues("-e --execute")),
});

const REDIS_READS = `ping info get mget keys scan type ttl pttl exists dbsize strlen hget hgetall hkeys hvals hlen hmget hscan
	lrange llen lindex smembers scard sismember sscan zrange zrevrange zrangebyscore zcard zscore xrange xlen xinfo time`;
const REDIS_WRITES = `set setex setnx mset del unlink flushall flushdb expire persist rename incr incrby decr append hset hmset
	hdel lpush rpush lpop rpop ltrim sadd srem zadd zrem xadd publish save bgsave shutdown`;

const redisRule = createOptionRule({
	values: "-h -p -a -n -u -s --user --pass --pattern",
	flags: "--scan --raw --no-raw --tls --bigkeys -c --no-auth-warning",
	stopsAtOperand: true,
	fallback(call, options) {
		const [action = "", second = ""] = call.words.slice(options.firstOperandIndex).map((word) => word.toLowerCase());
		if (splitNames(REDIS_WRITES).includes(action) || (action === "config" && second === "set"))
			return call.reportWrite(CHANGES, action);
		const isQuery =
			splitNames(REDIS_READS).includes(action) ||
			/^(?:config get|client list|memory usage)$/.test(`${action} ${second}`);
		if (!isQuery && !(action === "" && options.has("--scan --bigkeys")))
			call.reportUnknown("is not known to only read", action);
	},
});

const MONGO_QUERY =
	/^(?:show \w+|db(?:\.\w+)?(?:\.(?:find|findOne|count|countDocuments|distinct|stats|getIndexes|getCollectionNames|limit|sort|pretty|toArray|version)\([^()`=]*\))+);?$/;

const mongoRule = createOptionRule({
	values: "--eval --host --port -u -p",
	flags: "--quiet",
	fallback(call, options) {
		const code = options.getValues("--eval");
		if (code.some((text) => /\.(?:insert|update|delete|remove|drop|replace|create)\w{0,12}\(/.test(text)))
			call.reportWrite(CHANGES);
		else if (code.length !== 1 || options.operands.length > 1 || !MONGO_QUERY.test(code[0] ?? "")) {
			call.reportUnknown("runs statements that the guard cannot see");
		} else if (options.operands[0]?.endsWith(".js")) call.reportUnknown("runs project code");
	},
});

export const databaseRules: RuleTable = {
	reads: "pg_isready pg_config pg_lsclusters",
	writes:
		"createdb dropdb createuser dropuser initdb pg_restore mongorestore mongoimport mongodump mysqlimport vacuumdb",
	description: CHANGES,
	rules: {
		"sqlite3 sqlite duckdb": sqliteRule,
		psql: psqlRule,
		"mysql mariadb": mysqlRule,
		"pg_dump pg_dumpall": createOptionRule({
			values: "-d -h -p -U -t -n -F",
			outputs: "-f --file",
			allowsAbbreviations: true,
		}),
		mysqldump: createOptionRule({
			values: "-h -u -P",
			attached: "-p",
			outputs: "-r --result-file -T --tab --log-error",
			allowsAbbreviations: true,
		}),
		"redis-cli valkey-cli": redisRule,
		"mongosh mongo": mongoRule,
	},
};
