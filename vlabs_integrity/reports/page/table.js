// The table of rows. Text from a task reaches the page only as text nodes, never as markup.
"use strict";

const PAGE_SIZE = 50;
const OUTCOME = 2;
const body = document.querySelector("#rows tbody");
const headers = [...document.querySelectorAll("#rows th")];
const filters = [...document.querySelectorAll("#filters button")];
const [search, range, previous, next] = ["search", "range", "previous", "next"].map((id) => document.getElementById(id));
const packedDetails = document.querySelectorAll("script.details");
const severity = Object.fromEntries(filters.map((filter, rank) => [filter.value, rank]));
const collator = new Intl.Collator("en", { numeric: true });

const rows = [];
document.querySelectorAll("script.cells").forEach((script, chunk) => {
  JSON.parse(script.textContent).forEach((cells, offset) => {
    rows.push({ cells: [rows.length + 1, ...cells], chunk, offset, words: null });
  });
});
let matching = rows;
let first = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function compareBy(column) {
  const kind = headers[column].dataset.kind;
  if (kind === "outcome") {
    return (a, b) => severity[a[column]] - severity[b[column]] || a[column + 1] - b[column + 1];
  }
  if (kind === "id" || kind === "note") return (a, b) => collator.compare(a[column], b[column]);
  return (a, b) => a[column] - b[column];
}

function sortBy(column) {
  const sign = headers[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headers.forEach((header) => header.removeAttribute("aria-sort"));
  headers[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = compareBy(column);
  // A row with no value goes last in both directions.
  rows.sort(({ cells: a }, { cells: b }) => (a[column] === null) - (b[column] === null) || sign * compare(a, b) || a[0] - b[0]);
  select();
}

function select() {
  const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = filters.filter((filter) => filter.getAttribute("aria-pressed") === "true").map((filter) => filter.value);
  const words = (row) => (row.words ??= row.cells.filter((cell) => typeof cell === "string").join(" ").toLowerCase());
  matching = rows.filter(
    (row) => (!wanted.length || wanted.includes(row.cells[OUTCOME])) && terms.every((term) => words(row).includes(term)),
  );
  showFrom(0);
}

function showFrom(start) {
  if (start < 0 || (start && start >= matching.length)) return;
  first = start;
  const shown = matching.slice(first, first + PAGE_SIZE);
  const [from, to, total] = [first + 1, first + shown.length, matching.length].map((n) => n.toLocaleString("en"));
  body.replaceChildren(...shown.map(rowElement));
  range.textContent = shown.length ? `${from} to ${to} of ${total}` : "No row matches.";
  // Not `disabled`, which would throw a keyboard user's focus back to the top of the page.
  previous.setAttribute("aria-disabled", first === 0);
  next.setAttribute("aria-disabled", first + PAGE_SIZE >= matching.length);
}

function cellContent(kind, value, outcome) {
  if (value === null) return ["\u2013"];
  if (kind === "id") {
    const button = element("button", "", value);
    button.setAttribute("aria-expanded", false);
    return [button];
  }
  if (kind === "outcome") return [element("span", `tag ${value}`, value)];
  if (kind === "share") {
    const fill = element("i", "");
    fill.style.width = `${100 * value}%`;
    return [element("span", `meter ${outcome}`, fill), `${Math.floor(100 * value + 1e-9)}%`];
  }
  return [value.toLocaleString("en")];
}

function rowElement(row) {
  const cells = headers.map(({ dataset: { kind } }, column) =>
    element("td", kind, ...cellContent(kind, row.cells[column], row.cells[OUTCOME])),
  );
  const line = element("tr", "row", ...cells);
  line.addEventListener("click", () => toggle(line, row));
  return line;
}

async function toggle(line, row) {
  const button = line.querySelector("button");
  const opening = button.getAttribute("aria-expanded") === "false";
  button.setAttribute("aria-expanded", opening);
  if (!opening) return line.nextElementSibling.remove();
  const cell = element("td", "");
  cell.colSpan = headers.length;
  line.after(element("tr", "opened", cell));
  const sections = (await unpack(row.chunk))[row.offset];
  cell.append(...sections.filter(([, , blocks]) => blocks.length).map(sectionElement));
}

function unpack(chunk) {
  const bytes = Uint8Array.from(atob(packedDetails[chunk].textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function withCode(text) {
  const parts = text.split("`");
  return parts.length % 2 ? parts.map((part, index) => (index % 2 ? element("code", "", part) : part)) : [text];
}

function sectionElement([tag, title, blocks]) {
  const heading = tag || title ? [element("h3", "", tag && element("span", `tag ${tag}`, tag), ...withCode(title))] : [];
  return element("article", `card entry ${tag}`, ...heading, element("div", "blocks", ...blocks.map(blockElement)));
}

function blockElement([kind, label, text]) {
  const diffLine = (line) => element("span", { "+": "added", "-": "removed", "@": "hunk" }[line[0]] ?? "", line);
  const content = kind === "diff" ? text.split("\n").filter((line) => !/^(\+\+\+|---) /.test(line)).map(diffLine) : [text];
  return element("div", kind, element("h4", "", label), element(kind === "prose" ? "p" : "pre", "", ...content));
}

headers.forEach((header, column) => header.firstElementChild.addEventListener("click", () => sortBy(column)));
for (const filter of filters) {
  filter.addEventListener("click", () => {
    filter.setAttribute("aria-pressed", filter.getAttribute("aria-pressed") === "false");
    select();
  });
}
search.addEventListener("input", select);
previous.addEventListener("click", () => showFrom(first - PAGE_SIZE));
next.addEventListener("click", () => showFrom(first + PAGE_SIZE));
document.addEventListener("keydown", (event) => {
  const buttons = [...body.querySelectorAll(".row button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && event.target !== search) search.focus();
  else if (step && buttons.includes(event.target)) buttons[buttons.indexOf(event.target) + step]?.focus();
  else if (step === 1 && event.target === search) buttons[0]?.focus();
  else return;
  event.preventDefault();
});
sortBy(OUTCOME);
