import { splitNames } from "../core/text.ts";
import { type Effect, parseCallArguments, UNKNOWN_EFFECT, WRITE_EFFECT } from "./effect.ts";

/*
 * Code is read-only if every module and attribute in it is listed here, and it uses no UNSAFE_BUILTIN. `write` and
 * `dump` are safe, because nothing listed can open a file for writing.
 */

const SAFE_MODULES = `sys os os.path json re math pathlib glob collections itertools functools datetime time csv ast platform
	sysconfig site string textwrap pprint hashlib base64 statistics decimal fractions random uuid struct unicodedata
	difflib fnmatch keyword tomllib tomli yaml configparser importlib.metadata importlib urllib.parse zipfile tarfile gzip
	xml.etree.ElementTree io binascii calendar heapq bisect copy shlex html secrets inspect argparse`;

const SAFE_ATTRIBUTES = `argv stdin stdout stderr exit path version version_info executable prefix base_prefix platform maxsize major
	minor micro float_info byteorder getrecursionlimit getdefaultencoding getsizeof environ getenv getcwd listdir scandir walk stat
	cpu_count name sep linesep exists isfile isdir islink getsize getmtime basename dirname abspath realpath relpath normpath
	splitext expanduser st_size st_mtime st_mode Path PurePath cwd home read_text read_bytes iterdir glob iglob rglob is_file is_dir
	resolve parent parents parts stem suffix relative_to as_posix with_suffix read readline readlines write flush close seek
	load loads dump dumps safe_load safe_load_all safe_dump JSONDecodeError YAMLError keys values items get setdefault update pop
	append extend insert add sort reverse copy deepcopy index count join split rsplit splitlines strip lstrip rstrip partition
	rpartition startswith endswith lower upper title capitalize find rfind encode decode ljust rjust center zfill format isdigit
	isalpha isalnum isspace isupper islower isascii isidentifier isnumeric isdecimal casefold swapcase expandtabs removeprefix removesuffix
	hex union intersection difference bit_length to_bytes from_bytes
	compile search match fullmatch findall finditer sub subn escape group groups groupdict start end span pattern I M S
	IGNORECASE MULTILINE DOTALL VERBOSE sqrt pow log log2 log10 exp floor ceil pi e inf nan sin cos tan gcd factorial comb
	isclose isnan prod mean median stdev Decimal Fraction Counter defaultdict OrderedDict deque most_common chain product
	permutations combinations groupby islice accumulate reduce datetime date time timedelta timezone utc UTC now utcnow today
	fromtimestamp utcfromtimestamp fromisoformat isoformat strftime strptime timestamp total_seconds days year month day weekday sleep
	reader DictReader writer writerow fieldnames parse literal_eval unparse get_docstring iter_child_nodes body lineno end_lineno
	id args arg names module func attr value Module FunctionDef AsyncFunctionDef ClassDef Import ImportFrom Call Name Assign Attribute
	python_version python_implementation system machine release uname get_paths get_path get_config_var get_platform
	getsitepackages ascii_letters ascii_lowercase digits dedent indent wrap fill pprint pformat md5 sha1 sha256 sha512
	hexdigest digest b64encode b64decode urlsafe_b64encode urlsafe_b64decode hexlify randint choice seed random uuid4 token_hex
	token_urlsafe pack unpack calcsize normalize unified_diff fnmatch kwlist ConfigParser sections metadata distributions
	urlparse urlsplit urlencode parse_qs quote unquote scheme netloc query namelist infolist getnames filename file_size
	etree ElementTree getroot iter tag attrib text StringIO BytesIO getvalue ArgumentParser parse_args maxunicode getfilesystemencoding tell access R_OK W_OK X_OK bases decorator_list col_offset
	signature getfile getsourcelines getsource getsourcefile getdoc __name__ __version__ __file__ __doc__`;

const UNSAFE_BUILTIN =
	/\b(?:exec|eval|compile|[gs]etattr|delattr|globals|locals|vars|breakpoint|help|input|license|memoryview|__(?!name__\b)\w*)\b(?<!\.\s*\w+)/;

/** Each alternative starts at a dot, which keeps the search fast on a long script. */
const WRITING_CALL =
	/\.(?:(?:write_text|write_bytes|unlink|mkdir|makedirs|rmdir|rmtree|touch|chmod|symlink_to|to_csv|to_excel|to_parquet|savefig|extractall|urlretrieve)\s*\(|(?:rename|to_json)\(["'][^"']*["']\)|(?:remove|removedirs|rename|replace|symlink|truncate)(?<=\bos\.\w+)\s*\(|(?:copy\w*|move|make_archive|unpack_archive)(?<=\bshutil\.\w+)\s*\(|(?:rename|replace)\((?<=\bPath\([^()]*\)\.\w+\())/;
const WRITING_IMPORT = /from (?:os|shutil) import (?:remove|unlink|rename|makedirs|mkdir|rmtree|copy\w*|move)\b/;
const EDITS_IN_PLACE = /fileinput[\s\S]{0,200}\binplace\s*=\s*True/;

function hasWriteCall(code: string): boolean {
	return WRITING_CALL.test(code) || WRITING_IMPORT.test(code) || EDITS_IN_PLACE.test(code);
}

const STRING_OR_COMMENT =
	/#.*|(\b[rRbBuUfFtT]{1,2})?("""(?:[^\\]|\\[\s\S])*?"""|'''(?:[^\\]|\\[\s\S])*?'''|"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*')/g;

/** Replaces each string in `code`: `"r"` for a read mode, `"w"` for a write mode, and otherwise `""`. */
function maskLiterals(code: string): string {
	return code.replace(STRING_OR_COMMENT, (_, prefix: string | undefined, literal: string | undefined) => {
		if (literal === undefined) return "";
		if (prefix && /[ft]/i.test(prefix)) return `(""${maskFields(literal)})`;
		if (!"rwax".includes(literal[1] as string)) return '""';
		if (/^.(?:r[bt]?|r:\w*).$/.test(literal)) return '"r"';
		return /^.(?:[wax][bt+]{0,2}|r[bt]?\+b?|[wx]:\w+).$/.test(literal) ? '"w"' : '""';
	});
}

/** Returns the masked fields of the f-string `literal`. A nested or unterminated field becomes `\`. */
function maskFields(literal: string): string {
	let fields = "";
	const rest = literal.replace(/\{\{|\{([^{}]*)\}/g, (_, field: string | undefined) => {
		if (field !== undefined)
			fields += `,${maskLiterals(field.replace(/(?:![rsa])?(?::[-+#<>^=,\d ]*(?:\.\d+)?[a-z%]?)?$/, "").replaceAll("#", "\\"))}`;
		return "";
	});
	return rest.includes("{") ? `${fields}\\` : fields;
}

const OPEN_CALL =
	/(?:open|ZipFile)(?<=(\b(?:gzip|io|codecs|tarfile|zipfile|bz2|lzma)\.|\.\s*)?\b(?:open|ZipFile))\s*\(/g;

function checkOpenCalls(code: string): Effect | undefined {
	let effect: Effect | undefined;
	for (const match of code.matchAll(OPEN_CALL)) {
		const args = parseCallArguments(code, match.index + match[0].length - 1);
		// `Path.open` takes the mode as its first argument.
		const modeIndex = match[1]?.startsWith(".") ? 0 : 1;
		if (modeIndex === 1 && args.length === 1 && args[0] === '""') continue;
		const keywordMode = args.find((text) => /^mode\s*=/.test(text))?.replace(/^mode\s*=\s*/, "");
		const positionalMode = /^\w+\s*=[^=]/.test(args[modeIndex] ?? "") ? undefined : args[modeIndex];
		if (keywordMode === '"w"' || positionalMode === '"w"' || args[1] === '"w"') return WRITE_EFFECT;
		const hasUnknownArguments =
			args.some((text) => /^(?:\*|opener|flags)/.test(text)) || (modeIndex === 0 && args[1]?.match(/^[^=]*$/));
		if ((keywordMode ?? positionalMode ?? '"r"') !== '"r"' || hasUnknownArguments) effect = UNKNOWN_EFFECT;
	}
	return effect;
}

const IMPORT = /\b(?:from[ \t]+([\w.]+)[ \t]+)?import\b([^;\n]*)/g;

const IMPORTED = /\s*([^\s,]*)(\s+[^\s,])?[^,]*,?/y;

function isListedImport(from: string | undefined, list: string): boolean {
	if (from !== undefined && (from === "yaml" || !splitNames(SAFE_MODULES).includes(from))) return false;
	IMPORTED.lastIndex = 0;
	do {
		const item = IMPORTED.exec(list);
		const name = item?.[1] ?? "";
		if (!splitNames(from === undefined ? SAFE_MODULES : SAFE_ATTRIBUTES).includes(name) || name === "system")
			return false;
		const isRenamed = item?.[2] !== undefined;
		if (isRenamed && (name === "os" || name === "Path" || name === "yaml")) return false;
	} while (IMPORTED.lastIndex < list.length);
	return true;
}

/** `open`, `replace` and `ZipFile` have checks of their own, and cannot be imported by name. */
function areAttributesListed(code: string): boolean {
	const safeNames = new Set(splitNames(`${SAFE_ATTRIBUTES} open replace ZipFile`));
	return [...code.matchAll(/\.\s*([a-zA-Z_]\w*)/g)].every(([, name = ""]) => safeNames.has(name));
}

/** `str.replace` takes two arguments. A path's `replace`, which moves a file, takes one, or two through its type. */
function replacesOnlyText(code: string): boolean {
	for (const match of code.matchAll(/\.\s*replace\b(\()?/g)) {
		const [first = "", second] = match[1] ? parseCallArguments(code, match.index + match[0].length - 1) : [];
		if (second === undefined || first.startsWith("*") || second.startsWith("*") || /\btype\(/.test(code)) return false;
	}
	return true;
}

/** Unsafe uses of listed names: `os.system`, `yaml.load`, or an alias of `os` or `Path`. */
const UNSAFE_USAGE =
	/\bos\b(?!\.(?!system|replace|open|write)\w)|(?<!\bplatform)\.\s*system\b|\byaml\b(?!\.(?:safe_|dump|YAML|__version__))|\bPath\b(?!\(|\.(?:cwd|home))|\bpath\s*\.\s*(?:insert|append|extend)|\bsys\.path\s*(?:\[[^\]]*\]\s*)?\+?=[^=]|\b(?:open|ZipFile)\b(?!\s*\()|\.\s*copy\b(?!\(\))/;

/** A remaining quote or backslash means that the masking differs from Python's tokenizer. */
const FULLY_MASKED = /^[\t\n !#-&(-[\]-~\uFDD0]*(?:"[rw]?"[\t\n !#-&(-[\]-~\uFDD0]*)*$/;

export function checkPython(source: string): Effect | undefined {
	const code = maskLiterals(source);
	const openEffect = checkOpenCalls(code);
	if (openEffect === WRITE_EFFECT || hasWriteCall(code)) return WRITE_EFFECT;
	if (openEffect || !FULLY_MASKED.test(code) || (source.includes("coding") && /#.*coding[:=](?! ?utf-8)/.test(source)))
		return UNKNOWN_EFFECT;
	let areImportsListed = true;
	const body = code.replace(IMPORT, (_, from: string | undefined, list: string) => {
		areImportsListed &&= isListedImport(from, list);
		return "";
	});
	if (!areImportsListed || !areAttributesListed(body) || UNSAFE_BUILTIN.test(body)) return UNKNOWN_EFFECT;
	if (UNSAFE_USAGE.test(body) || !replacesOnlyText(body)) return UNKNOWN_EFFECT;
	// An XML tree's `write` takes a file name.
	return code.includes("xml") && /\.\s*write\b/.test(body) ? UNKNOWN_EFFECT : undefined;
}
