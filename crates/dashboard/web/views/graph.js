// The dependency graph: prerequisites to the left, each connected group in a band of its own.

import { h } from "../dom.js";
import { stateOf, taskLink, toneOf } from "../parts.js";

const [WIDTH, HEIGHT, COLUMN, ROW, MARGIN] = [232, 56, 288, 72, 16];

/** @typedef {{ task: TaskRow, parents: Vertex[], children: Vertex[], column: number, row: number }} Vertex */

/** The matches, with their direct neighbours faded. @param {TaskRow[]} all @param {TaskRow[]} matching @param {string} picked */
export function graph(all, matching, picked) {
  const matches = new Set(matching.map((task) => task.id));
  const needed = new Set(matching.flatMap((task) => task.depends));
  const vertices = connect(
    all.filter((task) => matches.has(task.id) || needed.has(task.id) || task.depends.some((id) => matches.has(id))),
  );
  const isLinked = (/** @type {Vertex} */ vertex) => vertex.parents.length + vertex.children.length > 0;
  const [linked, alone] = [vertices.filter(isLinked), vertices.filter((vertex) => !isLinked(vertex))];
  assignColumns(linked);
  const rows = groups(linked).reduce(assignRows, 0);
  const width = linked.reduce((most, { column }) => Math.max(most, column), 0) * COLUMN + WIDTH + 2 * MARGIN;
  const height = (rows - 1) * ROW + HEIGHT + 2 * MARGIN;
  const node = (/** @type {Vertex} */ vertex) => {
    const { task } = vertex;
    const [x, y] = corner(vertex);
    return h(
      `a.node.${toneOf(stateOf(task))}${matches.has(task.id) ? "" : ".faded"}`,
      {
        href: taskLink(task.id),
        title: task.title,
        "aria-current": task.id === picked && "true",
        style: isLinked(vertex) && `left:${x}px;top:${y}px`,
      },
      h("span.line", {}, h("span.id", {}, task.id), h("span.word", {}, stateOf(task))),
      h("span.name", {}, task.title),
    );
  };
  return h(
    "div.graph",
    {},
    linked.length > 0 &&
      h(
        "div.canvas",
        { style: `width:${width}px;height:${height}px` },
        h(
          "svg",
          { width, height, "aria-hidden": "true" },
          linked.flatMap((child) => child.parents.map((parent) => edge(parent, child, picked))),
        ),
        linked.map(node),
      ),
    alone.length > 0 && h("div.alone", {}, h("h3", {}, "Independent"), h("div.grid", {}, alone.map(node))),
  );
}

/** @param {Vertex} vertex @returns {[number, number]} */
const corner = ({ column, row }) => [MARGIN + column * COLUMN, MARGIN + row * ROW];

/** @param {Vertex} parent @param {Vertex} child @param {string} picked */
function edge(parent, child, picked) {
  const [[left, top], [x2, bottom]] = [corner(parent), corner(child)];
  const [x1, y1, y2, bend] = [left + WIDTH, top + HEIGHT / 2, bottom + HEIGHT / 2, (COLUMN - WIDTH) / 2];
  // An edge that passes columns keeps to the gap under its row, where no node hides it.
  const lane = y1 + ROW / 2;
  const turn = x2 - 2 * bend;
  const curve = (/** @type {number} */ x, /** @type {number} */ from, /** @type {number} */ to) =>
    `C${x + bend} ${from} ${x + bend} ${to} ${x + 2 * bend} ${to}`;
  const line = turn > x1 ? `${curve(x1, y1, lane)}H${turn}${curve(turn, lane, y2)}` : curve(turn, y1, y2);
  const isLit = parent.task.id === picked || child.task.id === picked;
  return h(isLit ? "path.lit" : "path", { d: `M${x1} ${y1}${line}m-6 -4l6 4l-6 4` });
}

/** @param {TaskRow[]} tasks */
function connect(tasks) {
  /** @type {Vertex[]} */
  const vertices = tasks.map((task) => ({ task, parents: [], children: [], column: 0, row: 0 }));
  const byId = new Map(vertices.map((vertex) => [vertex.task.id, vertex]));
  for (const child of vertices) {
    child.parents = child.task.depends.flatMap((id) => byId.get(id) ?? []);
    for (const parent of child.parents) parent.children.push(child);
  }
  return vertices;
}

/** By the longest chain of prerequisites. A cycle, which lint reports, keeps the columns reached so far. @param {Vertex[]} vertices */
function assignColumns(vertices) {
  const unplaced = new Map(vertices.map((vertex) => [vertex, vertex.parents.length]));
  const ready = vertices.filter((vertex) => vertex.parents.length === 0);
  for (const parent of ready) {
    for (const child of parent.children) {
      child.column = Math.max(child.column, parent.column + 1);
      const left = (unplaced.get(child) ?? 0) - 1;
      unplaced.set(child, left);
      if (left === 0) ready.push(child);
    }
  }
}

/** @param {Vertex[]} vertices */
function groups(vertices) {
  const unseen = new Set(vertices);
  return vertices.flatMap((first) => {
    if (!unseen.delete(first)) return [];
    const group = [first];
    for (const { parents, children } of group) {
      for (const other of [...parents, ...children]) if (unseen.delete(other)) group.push(other);
    }
    return [group];
  });
}

/** Puts each task level with its prerequisites where there is room. Returns the next free row. @param {number} top @param {Vertex[]} group */
function assignRows(top, group) {
  /** @type {Vertex[][]} */
  const columns = [];
  for (const vertex of group) (columns[vertex.column] ??= []).push(vertex);
  const level = (/** @type {Vertex} */ { parents }) =>
    Math.floor(parents.reduce((sum, { row }) => sum + row, 0) / (parents.length || 1));
  let bottom = top;
  for (const column of columns.filter(Boolean)) {
    let free = top;
    for (const vertex of column.sort((a, b) => level(a) - level(b))) {
      vertex.row = Math.max(free, level(vertex));
      free = vertex.row + 1;
    }
    bottom = Math.max(bottom, free);
  }
  return bottom;
}
