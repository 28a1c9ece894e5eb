// The risk model's coefficients, as log odds ratios: an ellipse, an ellipsoid and a forest plot.

const TRAIL = 7;

// The part of a fit that concerns some axes: its centre, and a matrix that maps a ball onto it.
/** @param {Run} run @param {number} fit @param {number[]} axes */
function regionOf(run, fit, axes) {
  const { labels, axes: terms } = run.model;
  const count = terms.length;
  const covariance = (i, j) => run.fitCovariance[(fit * count + axes[i]) * count + axes[j]];
  const root = axes.map(() => axes.map(() => 0));
  for (let i = 0; i < axes.length; i++) {
    for (let j = 0; j <= i; j++) {
      let rest = covariance(i, j);
      for (let k = 0; k < j; k++) rest -= root[i][k] * root[j][k];
      root[i][j] = i === j ? Math.sqrt(Math.max(rest, 0)) : root[j][j] > 1e-9 ? rest / root[j][j] : 0;
    }
  }
  const radius = run.fitRadius[3 * fit + axes.length - 1];
  const centre = axes.map((axis) => run.fitCentre[fit * labels.length + terms[axis]]);
  return {
    centre,
    reach: axes.map((_, i) => radius * Math.sqrt(covariance(i, i))),
    at: (unit) => centre.map((c, i) => c + radius * unit.reduce((sum, u, k) => sum + root[i][k] * u, 0)),
  };
}

/** @param {Run} run @param {number[]} axes */
const targetOf = (run, axes) => axes.map((axis) => run.model.target[run.model.axes[axis]]);

// A view that stays put, so that the shrinking can be seen. It fits an early region and the last.
/** @param {Run} run @param {number[]} axes */
function viewOf(run, axes) {
  const early = Math.max(run.fitSeen.findIndex((seen) => seen >= run.patients / 25), 0);
  const regions = [early, run.fitSeen.length - 1].map((fit) => regionOf(run, fit, axes));
  return targetOf(run, axes).map((target, i) => {
    const ends = regions.flatMap(({ centre, reach }) => [centre[i] - reach[i], centre[i] + reach[i]]);
    const [low, high] = [Math.min(target, ...ends), Math.max(target, ...ends)];
    const margin = 0.06 * (high - low) + 1e-3;
    return [low - margin, high + margin];
  });
}

/** @param {number[]} range @param {number} count @returns {Tick[]} */
function oddsTicks([low, high], count) {
  const [least, most] = [low, high].map((z) => Math.exp(clamp(z, -600, 600)));
  let odds = niceTicks(least, most, count);
  if (high - low > 1.6) {
    const decades = Math.ceil((high - low) / Math.LN10 / count);
    odds = [];
    for (let n = decades * Math.floor(Math.log10(least) / decades); 10 ** n <= most; n += decades) {
      odds.push(...(high - low < 5 ? [1, 2, 5] : [1]).map((multiple) => multiple * 10 ** n));
    }
  }
  const label = (o) => (o >= 1e5 || o < 1e-3 ? o.toExponential(0) : `${+o.toPrecision(4)}`);
  return odds.filter((o) => o >= least && o <= most).map((o) => [Math.log(o), label(o)]);
}

/** @param {number} steps */
const circle = (steps) => Array.from({ length: steps + 1 }, (_, i) => (2 * Math.PI * i) / steps);
/** @param {Plot} plot @param {number[]} point */
const markTarget = (plot, point) => plot.marks([point], { shape: "cross", colour: plot.theme.red, size: 4, hollow: true });
/** @param {Plot} plot @param {number[]} point */
const markCentre = (plot, point) => plot.marks([point], { shape: "circle", colour: plot.theme.blue, size: 2.8 });

/** @param {Plot} plot @param {Run} run @param {number} fit @param {number[]} axes */
function drawEllipse(plot, run, fit, axes) {
  const [x, y] = viewOf(run, axes);
  plot.axes({ x, y, xTicks: oddsTicks(x, 4), yTicks: oddsTicks(y, 4), xTitle: "Odds ratios" });
  /** @param {number[]} point */
  const place = ([a, b]) => [plot.x(a), plot.y(b)];
  const outline = (f) => {
    const region = regionOf(run, f, axes);
    return circle(48).map((angle) => place(region.at([Math.cos(angle), Math.sin(angle)])));
  };
  plot.clipped(() => {
    const gap = Math.max(1, Math.floor(fit / TRAIL));
    for (let age = TRAIL; age >= 1; age--) {
      plot.pen.globalAlpha = 0.5 * (1 - age / (TRAIL + 1)) + 0.05;
      if (fit - age * gap >= 0) plot.stroke(outline(fit - age * gap), plot.theme.blue, 1);
    }
    plot.pen.globalAlpha = 1;
    plot.fill(outline(fit), plot.theme.band);
    plot.stroke(outline(fit), plot.theme.blue);
    markCentre(plot, place(regionOf(run, fit, axes).centre));
    markTarget(plot, place(targetOf(run, axes)));
  });
}

/**
 * @param {Plot} plot
 * @param {Run} run
 * @param {number} fit
 * @param {number[]} axes
 * @param {{turn: number, tilt: number}} options
 */
function drawEllipsoid(plot, run, fit, axes, { turn, tilt }) {
  const view = viewOf(run, axes);
  const size = Math.min(plot.width, plot.height) / 3.7;
  /** @param {number[]} point @returns {[number, number]} */
  const project = ([a, b, c]) => {
    const across = a * Math.cos(turn) + c * Math.sin(turn);
    const away = c * Math.cos(turn) - a * Math.sin(turn);
    return [plot.width / 2 + size * across, plot.height / 2 - size * (b * Math.cos(tilt) + away * Math.sin(tilt))];
  };
  const place = (point) => project(point.map((v, i) => (2 * (v - view[i][0])) / (view[i][1] - view[i][0]) - 1));
  for (let axis = 0; axis < 3; axis++) {
    const corner = (along, u, v) => project([0, 1, 2].map((i) => [along, u, v][(i - axis + 3) % 3]));
    for (const [u, v] of [[1, 1], [1, -1], [-1, 1]]) plot.stroke([corner(-1, u, v), corner(1, u, v)], plot.theme.grid, 1);
    plot.stroke([corner(-1, -1, -1), corner(1, -1, -1)], plot.theme.grey, 1.5);
    plot.text("ABC"[axis], ...corner(1.12, -1, -1), { align: "center" });
  }
  const region = regionOf(run, fit, axes);
  const onBall = (around, up) => place(region.at([Math.cos(up) * Math.cos(around), Math.sin(up), Math.cos(up) * Math.sin(around)]));
  plot.pen.globalAlpha = 0.55;
  for (let ring = 0; ring < 6; ring++) {
    plot.stroke(circle(32).map((angle) => onBall((ring * Math.PI) / 6, angle)), plot.theme.blue, 1);
    plot.stroke(circle(32).map((angle) => onBall(angle, ((ring - 2.5) * Math.PI) / 7)), plot.theme.blue, 1);
  }
  plot.pen.globalAlpha = 1;
  markCentre(plot, place(region.centre));
  markTarget(plot, place(targetOf(run, axes)));
}

/** @param {Plot} plot @param {Run} run @param {number} fit */
function drawForest(plot, run, fit) {
  const { labels, target } = run.model;
  const interval = (f, term) => {
    const [centre, error] = [run.fitCentre, run.fitError].map((values) => values[f * labels.length + term]);
    return [centre - run.fitRadius[3 * f] * error, centre, centre + run.fitRadius[3 * f] * error];
  };
  const ends = labels.flatMap((_, term) => [...interval(run.fitSeen.length - 1, term), target[term]]);
  const x = [Math.min(0, ...ends) - 0.4, Math.max(0, ...ends) + 0.4];
  const left = 0.48 * plot.width;
  plot.axes({ x, y: [labels.length - 0.5, -0.5], xTicks: oddsTicks(x, 4), yTicks: [], xTitle: "Odds ratio", left });
  plot.stroke([[plot.x(0), plot.top], [plot.x(0), plot.bottom]], plot.theme.grey, 1, [3, 3]);
  labels.forEach((label, term) => {
    const [low, centre, high] = interval(fit, term);
    const y = plot.y(term);
    plot.text(label, 0, y, { most: left - 3.6 * plot.em });
    plot.text(`${+Math.exp(centre).toPrecision(2)}`, left - 8, y, { align: "right" });
    plot.clipped(() => {
      plot.stroke([[plot.x(low), y], [plot.x(high), y]], plot.theme.blue);
      markCentre(plot, [plot.x(centre), y]);
      markTarget(plot, [plot.x(target[term]), y]);
    });
  });
}
