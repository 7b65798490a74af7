// A sortable, searchable table that shows its first rows, and more on request.
/* exported table, rankColumn */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} value what it sorts by
 * @property {(row: Row) => Child} [show] instead of the value
 * @property {boolean} [isName] a number that names something, and so is searched and sorts upward
 * @property {boolean} [isLong] text that may take several lines
 */

const firstRows = 12;
const moreRows = 100;
const mostUnsearched = 6;
const naturalOrder = new Intl.Collator("en", { numeric: true });

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | undefined} value
 * @returns {Column<Row>}
 */
function rankColumn(title, value) {
  const show = (/** @type {Row} */ row) => {
    const rank = value(row);
    return rank === undefined ? "–" : rankButton(rank);
  };
  return { title, value, show, isName: true };
}

/**
 * Rows without a value come last either way.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {number} direction 1 or -1
 */
function sortedBy(rows, column, direction) {
  return [...rows].sort((first, second) => {
    const [a, b] = [column.value(first) ?? null, column.value(second) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "number" && typeof b === "number") return direction * (a - b);
    return direction * naturalOrder.compare(String(a), String(b));
  });
}

/** @template Row @param {Row} row @param {Column<Row>[]} columns @param {string} query */
function matches(row, columns, query) {
  return columns.some((column) => {
    const value = column.value(row);
    if (typeof value === "string") return value.toLowerCase().includes(query);
    return column.isName && String(value) === query;
  });
}

/** Shapes and scopes have no spaces, so lines break at their separators. @param {string} text */
function breakable(text) {
  const pieces = text.split(/(?<=[;/])/).flatMap((piece) => [piece, element("wbr")]);
  return element("div", { class: "long" }, ...pieces);
}

/** @template Row @param {Row} row @param {Column<Row>} column */
function cellContent(row, column) {
  if (column.show) return column.show(row);
  const value = column.value(row);
  if (column.isLong) return breakable(String(value));
  return typeof value === "number" ? rounded(value) : value || "–";
}

/**
 * Columns without a single value are left out.
 * @template Row
 * @param {string} name
 * @param {Row[]} rows
 * @param {(Column<Row> | false)[]} wanted
 */
function table(name, rows, wanted) {
  const columns = wanted
    .filter((column) => column !== false)
    .filter(({ value }) => rows.some((row) => (value(row) ?? "") !== ""));
  const isText = columns.map(({ value }) => rows.some((row) => typeof value(row) === "string"));
  const align = (/** @type {number} */ index) => ({ class: isText[index] ? "text" : "number" });
  const search = element("input", { type: "search", placeholder: "Search", "aria-label": name });
  const body = element("tbody");
  const foot = element("p", { class: "note" });
  let ordered = rows;
  let shown = firstRows;

  const fill = () => {
    const query = search.value.trim().toLowerCase();
    const found = query ? ordered.filter((row) => matches(row, columns, query)) : ordered;
    const cells = (/** @type {Row} */ row) =>
      columns.map((column, index) => element("td", align(index), cellContent(row, column)));
    body.replaceChildren(...found.slice(0, shown).map((row) => element("tr", {}, ...cells(row))));
    foot.replaceChildren(found.length ? "" : "Nothing matches.");
    if (found.length <= shown) return;
    const more = () => {
      shown += moreRows;
      fill();
    };
    foot.append(`${shown} of ${counted(found.length, "row")}. `, button("Show more", more, "link"));
  };

  const heads = columns.map((column, index) => {
    const sort = () => {
      const before = heads[index].getAttribute("aria-sort");
      const rising = before ? before === "descending" : isText[index] || column.isName;
      for (const head of heads) head.removeAttribute("aria-sort");
      heads[index].setAttribute("aria-sort", rising ? "ascending" : "descending");
      ordered = sortedBy(rows, column, rising ? 1 : -1);
      fill();
    };
    return element("th", { ...align(index), scope: "col" }, button(column.title, sort));
  });

  search.addEventListener("input", fill);
  fill();
  const head = element("thead", {}, element("tr", {}, ...heads));
  return element(
    "div",
    { class: "table" },
    element("div", { class: "title" }, element("h3", {}, name), rows.length > mostUnsearched && search),
    element("div", { class: "scroll" }, element("table", { "aria-label": name }, head, body)),
    foot,
  );
}
