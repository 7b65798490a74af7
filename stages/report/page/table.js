// A sortable, searchable table that shows its first rows, and more on request.
/* exported table, rankColumn, rangesColumn, shareColumn */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} value what it sorts by
 * @property {(row: Row) => Child} [show] instead of the value
 * @property {(row: Row) => number[]} [ranks] those that it names, for searching; it sorts upward
 * @property {boolean} [isLong] text that may take several lines
 */

const firstRows = 12;
const moreRows = 100;
const mostUnsearched = 6;
const mostNarrowColumns = 3;
const naturalOrder = new Intl.Collator("en", { numeric: true });

/**
 * How the reader has left each table, which outlasts its redrawing.
 * @type {Map<string, {shown: number, sortedBy?: string, rising?: boolean}>}
 */
const tableViews = new Map();

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | undefined} value
 * @returns {Column<Row>}
 */
function rankColumn(title, value) {
  const show = (/** @type {Row} */ row) => {
    const rank = value(row);
    return rank === undefined ? "–" : rankLink(rank);
  };
  return { title, value, show, ranks: (row) => [value(row) ?? []].flat() };
}

/** @template Row @param {(row: Row) => string} value such as "0-7,16" @returns {Column<Row>} */
function rangesColumn(value) {
  const show = (/** @type {Row} */ row) =>
    element("div", { class: "ranges" }, element("span", {}, value(row)), copyButton(value(row), "Copy"));
  return { title: "Ranks", value, show, ranks: (row) => fromRanges(value(row)) };
}

/**
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => number} value in ms @param {string} colour
 * @returns {Column<Row>}
 */
function shareColumn(rows, value, colour) {
  const longest = Math.max(...rows.map(value));
  const show = (/** @type {Row} */ row) => {
    const share = percent(value(row), model.step_time_ms ?? 0);
    return element("div", { class: "share" }, share, meter([[colour, value(row)]], longest));
  };
  return { title: "Of the step", value, show };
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

/** Shapes and scopes have no spaces, so lines break at their separators. @param {string} text */
function breakable(text) {
  const pieces = text.split(/(?<=[;/])/).flatMap((piece) => [piece, element("wbr")]);
  return element("div", { class: "long" }, ...pieces);
}

/** @template Row @param {Row} row @param {Column<Row>} column */
function cellContent(row, column) {
  if (column.show) return column.show(row);
  const value = column.value(row);
  if (column.isLong) return breakable(String(value || "–"));
  return typeof value === "number" ? rounded(value) : value || "–";
}

/**
 * Columns without a single value are left out.
 * @template Row
 * @param {string} id names its search in the address
 * @param {string} name
 * @param {Row[]} rows
 * @param {(Column<Row> | false)[]} wanted
 */
function table(id, name, rows, wanted) {
  const columns = wanted
    .filter((column) => column !== false)
    .filter(({ value }) => rows.some((row) => (value(row) ?? "") !== ""));
  const isText = columns.map(({ value }) => rows.some((row) => typeof value(row) === "string"));
  const align = (/** @type {number} */ index) => ({ class: isText[index] ? "text" : "number" });
  const view = tableViews.get(id) ?? { shown: firstRows };
  tableViews.set(id, view);
  const isSearched = rows.length > mostUnsearched;
  const search = element("input", { type: "search", placeholder: "Search", "aria-label": name });
  search.value = isSearched ? recalled(`${id}-search`) : "";
  const body = element("tbody");
  const foot = element("p", { class: "note" });

  const cells = (/** @type {Row} */ row) =>
    columns.map((column, index) =>
      element("td", { ...align(index), "data-title": column.title }, cellContent(row, column)),
    );
  const showMore = () => {
    const firstNew = view.shown;
    view.shown += moreRows;
    fill();
    body.rows[firstNew].tabIndex = -1;
    body.rows[firstNew].focus();
  };
  const fill = () => {
    const sorting = columns.findIndex(({ title }) => title === view.sortedBy);
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[sorting]?.setAttribute("aria-sort", view.rising ? "ascending" : "descending");
    const matching = rows.filter(rowFilter(columns, search.value));
    const found = sorting < 0 ? matching : sortedBy(matching, columns[sorting], view.rising ? 1 : -1);
    body.replaceChildren(...found.slice(0, view.shown).map((row) => element("tr", {}, ...cells(row))));
    foot.replaceChildren(found.length ? "" : "Nothing matches.");
    if (found.length <= view.shown) return;
    foot.append(`${view.shown} of ${counted(found.length, "row")}. `, button("Show more", showMore, "link"));
  };

  const heads = columns.map(({ title, ranks }, index) => {
    const sort = () => {
      view.rising = view.sortedBy === title ? !view.rising : isText[index] || ranks !== undefined;
      view.sortedBy = title;
      fill();
    };
    return element("th", { ...align(index), scope: "col" }, button(title, sort));
  });

  search.addEventListener("input", () => {
    remember(`${id}-search`, search.value);
    fill();
  });
  fill();
  const head = element("thead", {}, element("tr", {}, ...heads));
  return element(
    "div",
    { class: columns.length > mostNarrowColumns ? "table wide" : "table" },
    element("div", { class: "title" }, element("h3", {}, name), isSearched && search),
    element("div", { class: "scroll" }, element("table", { "aria-label": name }, head, body)),
    foot,
  );
}
