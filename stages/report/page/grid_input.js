// Reading a grid's cells with the pointer or the keyboard.
/* exported followPointer, followKeys */

const tooltip = /** @type {HTMLElement} */ (document.getElementById("tooltip"));

/** Rows and columns to move by. */
const arrowKeys = new Map([
  ["ArrowUp", [-1, 0]],
  ["ArrowDown", [1, 0]],
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
]);

/** Empty text hides it. @param {string} text @param {number} x @param {number} y */
function showTooltip(text, x = 0, y = 0) {
  tooltip.textContent = text;
  tooltip.hidden = !text;
  const room = document.documentElement.clientWidth - tooltip.offsetWidth;
  tooltip.style.translate = `${Math.min(x, room)}px ${y}px`;
}

addEventListener("wheel", () => showTooltip(""), { passive: true });

/** @param {HTMLElement} frame @param {Grid} spec @param {number} cellWidth */
function followPointer(frame, spec, cellWidth) {
  const rowAt = (/** @type {MouseEvent} */ event) =>
    Math.floor((event.offsetY - headHeight) / spec.rowHeight);
  frame.addEventListener("mousemove", (event) => {
    const column = Math.floor((event.offsetX - gutterWidth) / cellWidth);
    const inside = rowAt(event) in spec.rows && column in spec.columns;
    showTooltip(inside ? spec.describe(rowAt(event), column) : "", event.clientX + 12, event.clientY + 16);
  });
  frame.addEventListener("mouseleave", () => showTooltip(""));
  frame.addEventListener("click", (event) => {
    showTooltip("");
    if (rowAt(event) in spec.rows) openRank(spec.rows[rowAt(event)].rank);
  });
}

/**
 * Moving past the first or last row goes on to the section's next grid.
 * @param {HTMLElement} frame @param {Grid} spec @param {number} cellWidth @param {number} row
 */
function followKeys(frame, spec, cellWidth, row) {
  const cursor = frame.appendChild(element("div", { class: "cursor" }));
  let column = 0;
  const point = () => {
    const [left, top] = [gutterWidth + column * cellWidth, headHeight + row * spec.rowHeight];
    cursor.style.cssText = `left: ${left}px; top: ${top}px; width: ${cellWidth}px; height: ${spec.rowHeight}px`;
    cursor.scrollIntoView({ block: "nearest" });
    const box = cursor.getBoundingClientRect();
    showTooltip(spec.describe(row, column), box.left, box.bottom + 4);
  };
  frame.addEventListener("focus", () => frame.matches(":focus-visible") && point());
  frame.addEventListener("blur", () => showTooltip(""));
  frame.addEventListener("keydown", (event) => {
    const move = event.altKey ? undefined : arrowKeys.get(event.key);
    if (move || event.key === "Enter") event.preventDefault();
    if (event.key === "Enter") openRank(spec.rows[row].rank);
    if (!move) return;
    const [down, across] = move;
    if (column + across in spec.columns) column += across;
    if (row + down in spec.rows) {
      row += down;
      return point();
    }
    const grids = [...(frame.closest("section")?.querySelectorAll(".grid") ?? [])];
    /** @type {HTMLElement | undefined} */ (grids[grids.indexOf(frame) + down])?.focus();
  });
}
