// Long texts: evidence files and diffs. The browser lays out only the chunks that are in view.

import { h, memo } from "../dom.js";
import { awaiting, showMore, shown, sizeOf } from "../parts.js";
import { use } from "../store.js";

export const DIFF = "diff.patch";

/** What a patch has in place of a file that it does not show. */
const NOTICE = /^(.+?) ((?:has a secret-like name|is binary|is too large for a patch|is over \d+ MB): .*)$/;
const CHUNK = 100;
const PAGE = 20_000;
const LONGEST_LINE = 4000;

/** @typedef {{ kind: "added" | "removed" | "same" | "hunk" | "probe", text: string, before?: number, after?: number }} DiffLine */
/** @typedef {{ name: string, added: number, removed: number, lines: DiffLine[] }} DiffFile */

/**
 * One of an attempt's files, as a diff if it is one.
 * @param {Attempt} attempt @param {string} name @param {(text: string) => string} [shorten]
 */
export function evidence({ summary, files, withheld, folder }, name, shorten) {
  const file = files.find((kept) => kept.name === name);
  if (!file) return h("p.loading", {}, "This file is no longer kept.");
  const path = `attempts/${summary.number}/files/${file.id}`;
  /** @type {{ data?: { text: string }, error?: string }} */
  const resource = use(path, summary.outcome ? -1 : Date.parse(summary.last_seen));
  const text = resource.data?.text;
  if (text === undefined) return awaiting(resource);
  // A patch names its files from the top of the repository.
  const rooted = (/** @type {string} */ inProject) => (folder ? `${folder}/${inProject}` : inProject);
  const hidden = name === DIFF ? withheld.map(rooted) : [];
  const survivors = ((name === DIFF && summary.landed?.probes?.survivors) || []).map((survivor) => ({
    ...survivor,
    file: rooted(survivor.file),
  }));
  if (text.trim() === "" && hidden.length === 0)
    return h("p.loading", {}, name.endsWith(".patch") ? "Nothing was changed." : "No output.");
  return memo(
    h("div.evidence", { "data-key": path }),
    [text, shown(path, PAGE), shorten, hidden.length, survivors.length],
    () => (name.endsWith(".patch") ? diff(path, text, hidden, survivors) : plain(path, shorten?.(text) ?? text)),
  );
}

/** @param {string} line */
const clip = (line) =>
  line.length > LONGEST_LINE
    ? `${line.slice(0, LONGEST_LINE)} [… ${line.length - LONGEST_LINE} more characters]`
    : line;

/** @template T @param {T[]} lines @param {(part: T[]) => import("../dom.js").Child} draw */
function chunks(lines, draw) {
  return Array.from({ length: Math.ceil(lines.length / CHUNK) }, (_, index) => {
    const part = lines.slice(index * CHUNK, (index + 1) * CHUNK);
    return h("div.chunk", { style: `--lines:${part.length}` }, draw(part));
  });
}

/** @param {string} key @param {string} text */
function plain(key, text) {
  if (text.trim() === "") return null;
  const lines = text.trimEnd().split("\n");
  return [
    h(
      "div.output",
      { tabindex: 0 },
      chunks(lines.slice(0, shown(key, PAGE)), (part) => part.map(clip).join("\n")),
    ),
    showMore(key, PAGE, lines.length),
  ];
}

/** @param {string} name @param {string} why @returns {DiffFile} */
const withoutLines = (name, why) => ({ name, added: 0, removed: 0, lines: [{ kind: "hunk", text: why }] });

/** @param {string} patch */
function parse(patch) {
  /** @type {DiffFile[]} */
  const files = [];
  let [before, after, inHunk, left] = [0, 0, false, 0];
  for (const line of patch === "" ? [] : patch.replace(/\n$/, "").split("\n")) {
    // Within a hunk, the same words are a line of the file.
    const notice = left <= 0 && !/^(diff --git|---|\+\+\+|@@) /.test(line) && NOTICE.exec(line);
    if (notice) {
      files.push(withoutLines(String(notice[1]), `It ${notice[2]}.`));
      continue;
    }
    const isHeader = line.startsWith("diff --git ");
    if (isHeader || files.length === 0) {
      files.push({ name: line.replace(/^diff --git (?:a\/(.*) b\/\1$)?/, "$1"), added: 0, removed: 0, lines: [] });
      [inHunk, left] = [false, 0];
      if (isHeader) continue;
    }
    const file = /** @type {DiffFile} */ (files.at(-1));
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/.exec(line);
    if (hunk) {
      [before, after, inHunk] = [Number(hunk[1]), Number(hunk[3]), true];
      left = Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1);
    }
    if (!inHunk && /^(index|---|\+\+\+) /.test(line)) continue;
    if (hunk || !inHunk || !/^[-+ ]/.test(line)) file.lines.push({ kind: "hunk", text: line });
    else if (line.startsWith("+")) file.lines.push({ kind: "added", text: line, after: after++ });
    else if (line.startsWith("-")) file.lines.push({ kind: "removed", text: line, before: before++ });
    else file.lines.push({ kind: "same", text: line, before: before++, after: after++ });
    if (/^[-+ ]/.test(line)) left -= line.startsWith(" ") ? 2 : 1;
  }
  for (const file of files) {
    for (const { kind } of file.lines) if (kind === "added" || kind === "removed") file[kind] += 1;
  }
  return files;
}

/** @param {DiffLine[]} lines */
function numbered(lines) {
  const draw = (/** @type {DiffLine} */ { kind, text, before, after }) =>
    h(`div.${kind}`, { "data-before": before, "data-after": after }, clip(text));
  return h(
    "div.diff",
    {},
    chunks(lines, (part) => part.map(draw)),
  );
}

/** Every line of a short diff, with nothing cut: it is what a person accepts. @param {string} patch */
export function hunks(patch) {
  return h(
    "div.diff.whole",
    {},
    parse(patch)
      .flatMap((file) => file.lines)
      .map(({ kind, text }) => h(`div.${kind}`, {}, text)),
  );
}

/** Puts each planted fault that no test noticed below its line. @param {DiffFile} file @param {Survivor[]} survivors */
function withProbes(file, survivors) {
  const below = (/** @type {DiffLine} */ { after }) =>
    survivors
      .filter((survivor) => survivor.file === file.name && survivor.line === after)
      .map(({ change }) => /** @type {DiffLine} */ ({ kind: "probe", text: `No test notices ${change}` }));
  return { ...file, lines: file.lines.flatMap((line) => [line, ...below(line)]) };
}

/**
 * @param {string} key @param {string} patch
 * @param {string[]} withheld Secret-like paths, which it may lack. @param {Survivor[]} survivors
 */
function diff(key, patch, withheld, survivors) {
  const patched = parse(patch).map((file) => withProbes(file, survivors));
  const absent = withheld.filter((name) => !patched.some((file) => file.name === name));
  const why = "It has a secret-like name: its content is withheld.";
  const files = [...absent.map((name) => withoutLines(name, why)), ...patched];
  let room = shown(key, PAGE);
  const sections = files.map((file) => {
    const lines = file.lines.slice(0, room);
    room -= lines.length;
    return h(
      "details.fold.file",
      { open: true },
      h("summary", {}, h("span.name", {}, file.name), file.added + file.removed > 0 && sizeOf({ ...file, files: 1 })),
      numbered(lines),
    );
  });
  return [
    sections,
    showMore(
      key,
      PAGE,
      files.reduce((sum, file) => sum + file.lines.length, 0),
    ),
  ];
}
