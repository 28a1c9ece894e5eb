// The calendar, the laboratory's load, and the results still out.

const DAY = 86_400_000;
const days = (n) => (n > 0 && n < 1 ? countOf(Math.max(24 * n, 1), "hour") : `${+n.toFixed(1)} ${+n.toFixed(1) === 1 ? "day" : "days"}`);

function dayName(calendar, day, withYear = true) {
  if (calendar.firstDate === null) return `${withYear ? "day " : ""}${whole(calendar.firstNumber + Math.floor(day))}`;
  const date = new Date(Date.parse(calendar.firstDate) + Math.floor(day) * DAY);
  return date.toLocaleDateString("en-GB", { day: "numeric", month: "short", year: withYear ? "numeric" : undefined, timeZone: "UTC" });
}

function dayTicks(calendar, from, to, count) {
  const first = calendar.firstNumber ?? 0;
  const withYear = calendar.firstDate !== null && to - from > 300;
  const ticks = niceTicks(first + from, first + to, count + 1).filter(Number.isInteger);
  return ticks.map((day) => [day - first, dayName(calendar, day - first, withYear)]);
}

function axisTitle(run) {
  if (!run.byDay) return "Patients seen";
  return run.calendar.firstDate === null ? "Day" : "Date";
}

const countTicks = (top) => niceTicks(0, top, 4).filter(Number.isInteger).map((n) => [n, compact(n)]);

// This chart is always by day. A day's bar appears once that day has begun.
function drawWorkload(plot, run, frame) {
  const { length, stride, capacity } = run.calendar;
  const top = 1.25 * Math.max(largest(run.done), largest(run.queue), capacity ?? 0, 1);
  plot.timeAxes({ ...run, byDay: true }, 0, length, { y: [0, top], yTicks: countTicks(top) });
  const count = Math.floor(run.time[frame] / stride) + 1;
  const steps = (values) =>
    Array.from(values.subarray(0, count)).flatMap((value, i) =>
      [i, i + 1].map((edge) => [plot.x(Math.min(edge * stride, length)), plot.y(value)]),
    );
  const { band, blue, orange, red } = plot.theme;
  const done = steps(run.done);
  plot.fill([[plot.left, plot.bottom], ...done, [done.at(-1)[0], plot.bottom]], band);
  plot.stroke(done, blue, 1.3);
  if (capacity === null) return;
  plot.stroke(steps(run.queue), orange, 2);
  plot.level(capacity, red, "");
  plot.key([["done", blue, []], ["queue", orange, []], ["capacity", red, [6, 4]]]);
}

function drawResultsOut(plot, run, frame) {
  const { hasBlindWindow } = run.calendar;
  const top = 1.25 * Math.max(largest(run.stillOut), hasBlindWindow ? largest(run.blind) : 0, 1);
  plot.timeAxes(run, 0, run.end, { y: [0, top], yTicks: countTicks(top) });
  const { blue, pink } = plot.theme;
  plot.stroke(lineOf(plot, run, frame, (f) => run.stillOut[f]), blue, 1.5);
  if (!hasBlindWindow) return;
  plot.stroke(lineOf(plot, run, frame, (f) => run.blind[f]), pink, 1.5, [4, 2]);
  plot.key([["results out", blue, []], ["blind window", pink, [4, 2]]]);
}

function workloadInWords(run, frame) {
  const { calendar } = run;
  const day = Math.floor(run.time[frame] / calendar.stride);
  const when = calendar.stride > 1 ? "On the busiest day near" : "On";
  const done = `${when} ${dayName(calendar, run.time[frame])}, ${countOf(run.done[day], "test")} ${run.done[day] === 1 ? "was" : "were"} done`;
  if (calendar.capacity === null) return `${done}.`;
  const waiting = run.queue[day] ? `${whole(run.queue[day])} still waited at its end` : "Nobody was left waiting";
  return `${done}, of the ${whole(calendar.capacity)} possible. ${waiting}.`;
}

function resultsOutInWords(run, frame) {
  const out = `${countOf(run.stillOut[frame], "result")} ${run.stillOut[frame] === 1 ? "is" : "are"} still out.`;
  if (!run.calendar.hasBlindWindow || !run.blind[frame]) return out;
  return `${out} The limit does not yet cover the ${countOf(run.blind[frame], "patient")} left untested since the oldest spot check among them.`;
}
