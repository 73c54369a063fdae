// Numbers, times and names in words.

/** @param {number} amount @param {string} noun */
export const count = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

/** Starts with a capital, unless the first word may be a path or an id. @param {string} text */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*(?:[ :,]|$))/, (letter) => letter.toUpperCase());

/** @param {number} amount */
export const compact = (amount) => amount.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} amount */
export const dollars = (amount) => `$${amount.toFixed(2)}`;

/** @param {string} step As the journal spells it, or as the terminal does. */
export const stepName = (step) => step.replace("_", "-");

/** In whole seconds, for a time that is ticking. @param {number} millis */
export function ticking(millis) {
  const seconds = Math.max(0, Math.floor(millis / 1000));
  const pad = (/** @type {number} */ part) => String(part).padStart(2, "0");
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${pad(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h ${pad(Math.floor(seconds / 60) % 60)}m`;
}

/** @param {number} millis */
export function duration(millis) {
  if (millis < 1000) return `${Math.max(0, Math.round(millis))}ms`;
  return millis < 10_000 ? `${(millis / 1000).toFixed(1)}s` : ticking(millis);
}

/** @param {{ started: string, last_seen: string }} span */
export const took = (span) => duration(Date.parse(span.last_seen) - Date.parse(span.started));

/** @param {string | number} time */
export function clock(time, withSeconds = false) {
  return new Date(time).toLocaleTimeString([], { timeStyle: withSeconds ? "medium" : "short", hourCycle: "h23" });
}

/** @param {string} time */
export function dayAndTime(time) {
  return `${new Date(time).toLocaleDateString([], { weekday: "short", day: "numeric", month: "short" })}, ${clock(time)}`;
}

/** As one would type it in a shell. @param {string[]} words */
export function commandLine(words) {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
