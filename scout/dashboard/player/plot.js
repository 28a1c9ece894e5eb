// Axes, lines and marks on a canvas. Text drawn here can never be taken for markup.

// Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
/** @param {HTMLElement} element */
function themeOf(element) {
  const style = getComputedStyle(element);
  const [red, green, blue] = style.color.match(/[\d.]+/g).map(Number);
  const dark = red + green + blue > 384;
  return {
    text: style.color,
    font: `${window.innerWidth > 1600 ? 15 : 12}px ${style.fontFamily}`,
    grid: dark ? "#ffffff1f" : "#0000001a",
    grey: dark ? "#a5abb5" : "#6b7280",
    blue: dark ? "#56b4e9" : "#0072b2",
    band: dark ? "#56b4e930" : "#0072b21f",
    green: dark ? "#2fc79d" : "#009e73",
    orange: dark ? "#f0b429" : "#c98700",
    red: dark ? "#ff7f45" : "#d55e00",
    pink: dark ? "#e79cc6" : "#b8588f",
  };
}

/** @param {number} low @param {number} high @param {number} count */
function niceTicks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough * 0.999);
  const ticks = [];
  for (let n = Math.ceil(low / step - 1e-9); n * step <= high + 1e-9; n++) ticks.push(n * step || 0);
  return ticks;
}

class Plot {
  /** @param {Surface} canvas @param {Theme} theme */
  constructor(canvas, theme) {
    const ratio = window.devicePixelRatio || 1;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    const [wide, high] = [Math.round(this.width * ratio), Math.round(this.height * ratio)];
    if (canvas.width !== wide || canvas.height !== high) [canvas.width, canvas.height] = [wide, high];
    this.canvas = canvas;
    this.theme = theme;
    this.pen = canvas.getContext("2d");
    this.pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    this.pen.clearRect(0, 0, this.width, this.height);
    this.pen.font = theme.font;
    this.em = parseFloat(theme.font);
  }

  // Ticks are [value, label] pairs. `part` is the share of the canvas's height to use.
  /** @param {Axes} options */
  axes({ x, y, xTicks, yTicks, xTitle, part = [0, 1], left }) {
    const widest = largest(yTicks.map(([, label]) => this.pen.measureText(label).width));
    this.left = left ?? widest + 8;
    this.right = this.width - 8;
    this.top = part[0] * this.height + 7;
    this.bottom = part[1] * this.height - (xTicks.length ? this.em + 6 : 4) - (xTitle ? this.em + 2 : 0);
    this.x = (v) => this.left + ((clamp(v, -1e9, 1e9) - x[0]) / (x[1] - x[0])) * (this.right - this.left);
    this.y = (v) => this.bottom - ((clamp(v, -1e9, 1e9) - y[0]) / (y[1] - y[0])) * (this.bottom - this.top);
    this.canvas.valueAt = (pixel) => x[0] + ((pixel - this.left) / (this.right - this.left)) * (x[1] - x[0]);
    let lastY = Infinity;
    for (const [value, label] of yTicks) {
      if (Math.abs(this.y(value) - lastY) < this.em) continue;
      lastY = this.y(value);
      this.stroke([[this.left, lastY], [this.right, lastY]], this.theme.grid, 1);
      this.text(label, this.left - 5, lastY, { align: "right" });
    }
    for (const [value, label] of xTicks) {
      const room = this.pen.measureText(label).width / 2;
      this.text(label, Math.min(this.x(value), this.width - room), this.bottom + this.em / 2 + 5, { align: "center" });
    }
    if (xTitle) this.text(xTitle, (this.left + this.right) / 2, this.bottom + 1.6 * this.em + 6, { align: "center" });
    return this;
  }

  /**
   * @param {Run} run
   * @param {number} from
   * @param {number} to
   * @param {Omit<Axes, "x" | "xTicks"> & Partial<Axes>} options
   */
  timeAxes(run, from, to, options) {
    const count = Math.max(2, Math.floor(this.width / (run.byDay ? 95 : 70)));
    /** @type {Tick[]} */
    const xTicks = run.byDay
      ? dayTicks(run.calendar, from, to, count)
      : niceTicks(from, to, count).filter(Number.isInteger).map((t) => [t, compact(t)]);
    return this.axes({ x: [from, to], xTicks, xTitle: axisTitle(run), ...options });
  }

  /** @param {() => void} draw */
  clipped(draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(this.left, this.top - 4, this.right - this.left + 4, this.bottom - this.top + 8);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  // A point with NaN in it breaks the line.
  /** @param {Points} points */
  trace(points) {
    this.pen.beginPath();
    let down = false;
    for (const [x, y] of points) {
      const known = !Number.isNaN(x + y);
      if (known) this.pen[down ? "lineTo" : "moveTo"](x, y);
      down = known;
    }
  }

  /** @param {Points} points @param {string} colour @param {number} [width] @param {number[]} [dash] */
  stroke(points, colour, width = 2, dash = []) {
    this.trace(points);
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
    this.pen.setLineDash(dash);
    this.pen.stroke();
    this.pen.setLineDash([]);
  }

  /** @param {Points} points @param {string} colour */
  fill(points, colour) {
    this.trace(points);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  /**
   * @param {number} value
   * @param {string} colour
   * @param {string} label
   * @param {{below?: boolean, dash?: number[]}} [options]
   */
  level(value, colour, label, { below = false, dash = [6, 4] } = {}) {
    const y = this.y(value);
    this.stroke([[this.left, y], [this.right, y]], colour, 1.5, dash);
    const under = below || y - this.top < this.em;
    if (label) this.text(label, this.left + 4, y + (under ? 0.8 : -0.7) * this.em, { colour });
  }

  /**
   * @param {string} words
   * @param {number} x
   * @param {number} y
   * @param {{align?: CanvasTextAlign, colour?: string, most?: number}} [options]
   */
  text(words, x, y, { align = "left", colour = this.theme.text, most = Infinity } = {}) {
    Object.assign(this.pen, { textAlign: align, textBaseline: "middle", fillStyle: colour });
    let shown = words.slice(0, 200);
    while (shown.length > 2 && this.pen.measureText(shown).width > most) shown = `${shown.slice(0, -2)}…`;
    this.pen.fillText(shown, x, y);
  }

  /** @param {string} words */
  message(words) {
    this.text(words, this.width / 2, this.height / 2, { align: "center", colour: this.theme.grey });
  }

  // Name each line beside a sample of it, from the top left down.
  /** @param {KeyEntry[]} entries */
  key(entries) {
    entries.forEach(([label, colour, dash], row) => {
      const y = this.top + this.em * (0.7 + 1.15 * row);
      this.stroke([[this.left + 5, y], [this.left + 23, y]], colour, 2, dash);
      this.text(label, this.left + 27, y);
    });
  }

  /** @param {Points} points @param {{shape: string, colour: string, size: number, hollow?: boolean}} options */
  marks(points, { shape, colour, size, hollow }) {
    const pen = this.pen;
    pen.beginPath();
    for (const [x, y] of points) {
      if (shape === "circle") {
        pen.moveTo(x + size, y);
        pen.arc(x, y, size, 0, 2 * Math.PI);
        continue;
      }
      for (const outline of SHAPES[shape]) {
        for (const [i, [dx, dy]] of outline.entries()) pen[i ? "lineTo" : "moveTo"](x + dx * size, y + dy * size);
      }
    }
    Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: shape === "cross" || shape === "plus" ? 2.2 : 1.2 });
    if (hollow) pen.stroke();
    else pen.fill();
  }
}

const SHAPES = {
  square: [[[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]],
  down: [[[-1.1, -0.8], [1.1, -0.8], [0, 1.1], [-1.1, -0.8]]],
  up: [[[-1.1, 0.8], [1.1, 0.8], [0, -1.1], [-1.1, 0.8]]],
  diamond: [[[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0], [0, -1.3]]],
  cross: [[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]],
  plus: [[[-1.3, 0], [1.3, 0]], [[0, -1.3], [0, 1.3]]],
};

// The frames of a line: about one a pixel, always ending on the current one.
/** @param {Run} run @param {number} frame @param {number} [from] */
function framesUpTo(run, frame, from = 0) {
  const step = from ? 1 : Math.ceil(run.frames / 600);
  const frames = [];
  for (let f = from; f < frame; f += step) frames.push(f);
  return [...frames, frame];
}
