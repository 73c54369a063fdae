// Builds elements, and brings the page in line with them. A string only ever becomes text.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/** @typedef {string | number | boolean | null | undefined | ((event: Event) => unknown)} Value */
/** @typedef {Record<string, Value>} Attributes */

const HANDLERS = ["onclick", "oninput", "ontoggle"];
const SVG_TAGS = new Set(["svg", "path"]);

/** @type {WeakMap<Node, { inputs: unknown[], build: () => Child }>} */
const memos = new WeakMap();

/**
 * @param {string} selector A tag with its classes, such as `p.note.dim`.
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function h(selector, attributes = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const element = /** @type {HTMLElement} */ (
    SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag)
  );
  if (classes.length > 0) element.setAttribute("class", classes.join(" "));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value !== false && value !== null && value !== undefined)
      set(element, name, value === true ? "" : String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/** A message of loopdex, in which backticks mark code. @param {string} text */
export function prose(text) {
  const pieces = text.split("`");
  if (pieces.length % 2 === 0 || text.includes("``")) return [text];
  return pieces.map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));
}

/**
 * Has `patch` fill an element, and fill it again only when an input is another.
 * @param {HTMLElement} element @param {unknown[]} inputs @param {() => Child} build
 */
export function memo(element, inputs, build) {
  memos.set(element, { inputs, build });
  return element;
}

/**
 * Changes only what differs, so focus, selection, scrolling and typed text survive.
 * An element whose `data-key` differs is replaced.
 * @param {Element} parent @param {Child} wanted
 */
export function patch(parent, wanted) {
  const present = [...parent.childNodes];
  const next = nodes([wanted]);
  next.forEach((node, index) => {
    const old = present[index];
    if (old && isAlike(old, node)) return update(old, node);
    if (old) old.replaceWith(node);
    else parent.append(node);
    fill(node);
  });
  for (const node of present.slice(next.length)) node.remove();
}

/** @param {Node} old @param {Node} node */
function isAlike(old, node) {
  const key = (/** @type {Node} */ child) => (child instanceof Element ? child.getAttribute("data-key") : null);
  return old.nodeName === node.nodeName && key(old) === key(node);
}

/** @param {Node} old @param {Node} node */
function update(old, node) {
  if (!(old instanceof Element && node instanceof Element)) {
    if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) set(old, name, value);
  }
  for (const name of HANDLERS) Reflect.set(old, name, Reflect.get(node, name));
  const [was, now] = [memos.get(old), memos.get(node)];
  if (now) memos.set(old, now);
  else memos.delete(old);
  if (!now) patch(old, [...node.childNodes]);
  else if (!was || now.inputs.some((input, index) => input !== was.inputs[index])) patch(old, now.build());
}

/** Builds the memos in a part that is new to the page. @param {Node} node */
function fill(node) {
  if (!(node instanceof Element)) return;
  const found = memos.get(node);
  if (found) patch(node, found.build());
  else for (const child of node.children) fill(child);
}

/** @param {Element} element @param {string} name @param {string} value */
function set(element, name, value) {
  // The content security policy allows a style only through the object model.
  if (name === "style" && element instanceof HTMLElement) element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** An absent child holds its place, so that its neighbours are still matched. @param {Child[]} children */
function nodes(children) {
  return children.flat(3).map((child) => {
    if (child instanceof Node) return child;
    return document.createTextNode(child === false || child === null || child === undefined ? "" : String(child));
  });
}
