// Canvases are painted after the text is up, in short turns, so that a large page answers at once.
/* exported paintSoon */

const turnMs = 15;

/** @type {{canvas: HTMLCanvasElement, paint(): void}[]} */
const unpainted = [];

function paintSome() {
  const turnEnd = performance.now() + turnMs;
  try {
    while (unpainted.length && performance.now() < turnEnd) {
      const next = unpainted.shift();
      if (next?.canvas.isConnected) next.paint();
    }
  } finally {
    if (unpainted.length) setTimeout(paintSome);
  }
}

/** Not if it has left the page by then. @param {HTMLCanvasElement} canvas @param {() => void} paint */
function paintSoon(canvas, paint) {
  if (unpainted.push({ canvas, paint }) === 1) setTimeout(paintSome);
}
