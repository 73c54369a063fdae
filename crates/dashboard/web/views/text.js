// Long texts: evidence files and diffs. The browser lays out only the chunks that are in view.

import { h, memo } from "../dom.js";
import { awaiting, showMore, shown, sizeOf } from "../parts.js";
import { use } from "../store.js";

const CHUNK = 100;
const PAGE = 20_000;
const LONGEST_LINE = 4000;

/** @typedef {{ kind: "added" | "removed" | "same" | "hunk", text: string, before?: number, after?: number }} DiffLine */
/** @typedef {{ name: string, added: number, removed: number, lines: DiffLine[] }} DiffFile */

/** One of an attempt's files, as a diff if it is one. @param {Attempt} attempt @param {string} name */
export function evidence({ summary, files }, name) {
  const file = files.find((it) => it.name === name);
  if (!file) return h("p.loading", {}, "This file is no longer kept.");
  const path = `attempts/${summary.number}/files/${file.id}`;
  /** @type {{ data?: { text: string }, error?: string }} */
  const resource = use(path, summary.outcome ? -1 : Date.parse(summary.last_seen));
  const text = resource.data?.text;
  if (text === undefined) return awaiting(resource);
  if (text.trim() === "") return h("p.loading", {}, name.endsWith(".patch") ? "Nothing was changed." : "No output.");
  return memo(h("div.evidence", { "data-key": path }), [text, shown(path, PAGE)], () =>
    name.endsWith(".patch") ? diff(path, text) : plain(path, text),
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

/** @param {string} patch */
function parse(patch) {
  /** @type {DiffFile[]} */
  const files = [];
  let [before, after, inHunk] = [0, 0, false];
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    const isHeader = line.startsWith("diff --git ");
    if (isHeader || files.length === 0) {
      files.push({ name: line.replace(/^diff --git (?:a\/(.*) b\/\1$)?/, "$1"), added: 0, removed: 0, lines: [] });
      inHunk = false;
      if (isHeader) continue;
    }
    const file = /** @type {DiffFile} */ (files.at(-1));
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    if (!inHunk && /^(index|---|\+\+\+) /.test(line)) continue;
    if (hunk || !inHunk || !/^[-+ ]/.test(line)) file.lines.push({ kind: "hunk", text: line });
    else if (line.startsWith("+")) file.lines.push({ kind: "added", text: line, after: after++ });
    else if (line.startsWith("-")) file.lines.push({ kind: "removed", text: line, before: before++ });
    else file.lines.push({ kind: "same", text: line, before: before++, after: after++ });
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

/** @param {string} key @param {string} patch */
function diff(key, patch) {
  const files = parse(patch);
  let room = shown(key, PAGE);
  const sections = files.map((file) => {
    const lines = file.lines.slice(0, room);
    room -= lines.length;
    return h(
      "details.fold.file",
      { open: true },
      h("summary", {}, h("span.name", {}, file.name), sizeOf({ ...file, files: 1 })),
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
