import type { Call } from "../core/call.ts";
import { isComputed } from "../core/markers.ts";
import type { Options } from "../core/options.ts";
import { combineRules, createOptionRule, networkRule, type RuleTable } from "../core/rule.ts";

const SENDS = "sends data to a server";

function checkMethod(call: Call, method: string): void {
	if (isComputed(method)) call.reportUnknown("uses a computed method");
	else if (!/^(?:GET|HEAD|OPTIONS)$/i.test(method)) call.reportWrite("asks a server for a change", method);
}

const SENDS_FILE = "may send a file to a server";

const CURL_DATA = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json";

/** Returns true if `options` name an input file: `@file`, `name@file` in a query, or a cookie without `=`. */
function isCurlFileUpload(options: Options): boolean {
	return (
		options.getValues(`${CURL_DATA} -H --header --proxy-header --url`).some((value) => value.startsWith("@")) ||
		options.getValues("--data-urlencode --url-query").some((value) => /^[^=]*@/.test(value)) ||
		options.getValues("-b --cookie --etag-compare").some((value) => !value.includes("="))
	);
}

const curlRule = createOptionRule({
	values: `${CURL_DATA} -X --request -H --header -u --user -A --user-agent -e --referer -b --cookie -m --max-time -w
		--write-out -x --proxy -r --range -E --cert --key --cacert -F --form -T -K -Q -z -C -U -Y -y --url --retry
		--connect-timeout --resolve --url-query --proxy-header --etag-compare`,
	outputs:
		"-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --etag-save --libcurl --hsts --alt-svc",
	allowsAbbreviations: true,
	exact: "--head",
	writes: "-O --remote-name --remote-name-all -F --form --form-string -T --upload-file -Q --quote --mail-rcpt",
	description: "writes a file or uploads one",
	runs: "-K --config --variable",
	fallback(call, options) {
		for (const method of options.getValues("-X --request")) checkMethod(call, method);
		const data = options.find(CURL_DATA);
		if (data && (!options.has("-G --get") || options.find("-: --next"))) call.reportWrite(SENDS, data);
		if (options.getValues("-w --write-out").some((format) => format.includes("%output{")))
			call.reportWrite("writes a file", "-w");
		if (isCurlFileUpload(options)) call.reportUnknown(SENDS_FILE);
		if (options.operands.some((url) => /^(?:gophers?|dict|telnet):/i.test(url))) call.reportUnknown(SENDS);
	},
});

const wgetRule = createOptionRule({
	values: "-T --timeout -t --tries -U --user-agent --header -P --method -l -w",
	attached: "-n",
	allowsAbbreviations: true,
	outputs: "-O --output-document -o --output-file -a --append-output --save-cookies --warc-file --rejected-log",
	writes: "--post-data --post-file --body-data --body-file -b --background",
	runs: "-e --execute --config --use-askpass",
	fallback(call, options) {
		for (const method of options.getValues("--method")) checkMethod(call, method);
		if (options.find("-i --input-file --load-cookies")) call.reportUnknown(SENDS_FILE);
		if (!options.has("-O --output-document --spider")) call.reportWrite("saves a download");
	},
});

const httpieRule = createOptionRule({
	values: "-a --auth -A --auth-type -p --print --timeout --verify --pretty -s --style",
	outputs: "-o --output --session",
	writes: "-d --download --raw -f --form --multipart",
	fallback(call, { operands }) {
		const [first = "", ...rest] = operands;
		const isMethod = rest.length > 0 && /^[a-zA-Z]+$/.test(first) && first !== "localhost";
		if (rest.some((item) => /^[^=:@]*(?:==?|:=?)?@/.test(item))) call.reportUnknown(SENDS_FILE);
		if (isMethod) checkMethod(call, first);
		// A field makes the request a POST; `name==value` and `Name:value` are a query and a header.
		else if (rest.some((item) => !/^[^=:@]+(?:==|:(?!=))/.test(item))) call.reportWrite(SENDS);
		if (call.inspection.hasRedirectedStdin) call.reportUnknown("may send its input to a server");
	},
});

export const httpRules: RuleTable = {
	writes: "aria2c yt-dlp",
	description: "saves a download",
	rules: {
		curl: combineRules(curlRule, networkRule),
		wget: combineRules(wgetRule, networkRule),
		"http https xh": combineRules(httpieRule, networkRule),
	},
};
