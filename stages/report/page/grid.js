// A grid of coloured cells on a canvas, for the heat map and the link matrix.
/* exported colourScale, grid, gutterWidth, headHeight */

/**
 * @typedef {{paint(value: number): {fill: string, ink: string}, legend: HTMLElement}} Scale
 *
 * @typedef {object} Grid
 * @property {string} title
 * @property {number} width
 * @property {number} rowHeight
 * @property {{rank: number, isAccused?: boolean, isDoubtful?: boolean, absence?: string}[]} rows
 * @property {number} [chosenRank] is outlined, and the keyboard starts there
 * @property {number[]} columns
 * @property {Scale} scale
 * @property {(row: number, column: number) => number | undefined} value
 * @property {(row: number, column: number) => string} describe
 * @property {(row: number, column: number) => boolean} [isOutlined]
 */

const gutterWidth = 38;
const headHeight = 15;
const widestCell = 72;
/** A hidden frame has no width at all. */
const narrowestGrid = 80;

/**
 * Lightness alone carries the value, so that it reads without colour vision.
 * @param {number} low @param {number} high @param {string} unit
 * @returns {Scale}
 */
function colourScale(low, high, unit) {
  const stops = ["heat-low", "heat-middle", "heat-high"].map(themeColour);
  const channels = stops.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  const paint = (/** @type {number} */ value) => {
    const position = high > low ? (2 * (value - low)) / (high - low) : 0;
    const stop = position < 1 ? 0 : 1;
    const mix = channels[stop].map(
      (from, index) => from + (channels[stop + 1][index] - from) * (position - stop),
    );
    const lightness = 0.3 * mix[0] + 0.59 * mix[1] + 0.11 * mix[2];
    return { fill: `rgb(${mix.map(Math.round)})`, ink: lightness > 135 ? "#000" : "#fff" };
  };
  const ramp = element("span", { style: `background: linear-gradient(to right, ${stops})` });
  const legend = element("div", { class: "ramp" }, rounded(low), ramp, `${rounded(high)} ${unit}`);
  return { paint, legend };
}

/** @param {CanvasRenderingContext2D} pen @param {Grid} spec @param {number} cellWidth */
function drawLabels(pen, { rows, columns, rowHeight }, cellWidth) {
  const [muted, alert, unsure] = ["muted", "alert", "unsure"].map(themeColour);
  const every = Math.ceil((pen.measureText(String(columns.at(-1))).width + 6) / cellWidth);
  pen.fillStyle = muted;
  for (let column = 0; column + every / 2 <= columns.length; column += every) {
    pen.fillText(String(columns[column]), gutterWidth + (column + 0.5) * cellWidth, headHeight / 2);
  }
  rows.forEach(({ rank, isAccused, isDoubtful, absence }, row) => {
    const middle = headHeight + (row + 0.5) * rowHeight;
    const [mark, colour] = isAccused ? ["▸", alert] : isDoubtful ? ["?", unsure] : ["", muted];
    pen.fillStyle = colour;
    pen.textAlign = "right";
    pen.fillText(`${mark}${rank}`, gutterWidth - 4, middle);
    pen.textAlign = "left";
    if (absence) pen.fillText(absence, gutterWidth + 2, middle);
  });
}

/** @param {CanvasRenderingContext2D} pen @param {Grid} spec @param {number} cellWidth */
function drawCells(pen, spec, cellWidth) {
  const { rows, columns, rowHeight } = spec;
  const gap = cellWidth > 6 ? 1 : 0;
  rows.forEach((_, row) => {
    columns.forEach((_, column) => {
      const value = spec.value(row, column);
      if (value === undefined) return;
      const left = Math.round(gutterWidth + column * cellWidth);
      const width = Math.round(gutterWidth + (column + 1) * cellWidth) - left - gap;
      const top = headHeight + row * rowHeight;
      const { fill, ink } = spec.scale.paint(value);
      pen.fillStyle = fill;
      pen.fillRect(left, top, width, rowHeight - 1);
      if (spec.isOutlined?.(row, column)) {
        pen.strokeStyle = themeColour("alert");
        pen.strokeRect(left + 1, top + 1, width - 2, rowHeight - 3);
      }
      if (cellWidth < 32 || rowHeight < 18) return;
      pen.fillStyle = ink;
      pen.fillText(rounded(value), left + width / 2, top + rowHeight / 2, width - 2);
    });
  });
}

/** Choosing a row opens its rank. @param {Grid} wanted */
function grid(wanted) {
  const spec = { ...wanted, width: Math.max(wanted.width, narrowestGrid) };
  const cellWidth = Math.min(widestCell, (spec.width - gutterWidth) / spec.columns.length);
  const height = headHeight + spec.rows.length * spec.rowHeight;
  const canvas = element("canvas", { style: `width: ${spec.width}px; height: ${height}px` });
  paintSoon(canvas, () => {
    canvas.width = Math.round(spec.width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `${spec.rowHeight < 18 ? 10 : 11}px system-ui, sans-serif`;
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    pen.lineWidth = 3;
    drawCells(pen, spec, cellWidth);
    drawLabels(pen, spec, cellWidth);
  });

  const label = `${spec.title}. Arrow keys move, and Enter opens a rank.`;
  const frame = element("div", { class: "grid", role: "application", "aria-label": label, tabindex: "0" }, canvas);
  const chosen = spec.rows.findIndex(({ rank }) => rank === spec.chosenRank);
  if (chosen >= 0) {
    const style = `top: ${headHeight + chosen * spec.rowHeight}px; height: ${spec.rowHeight}px`;
    frame.append(element("div", { class: "outline", style }));
    frame.classList.add("chosen");
  }
  followPointer(frame, spec, cellWidth);
  followKeys(frame, spec, cellWidth, Math.max(chosen, 0));
  return frame;
}
